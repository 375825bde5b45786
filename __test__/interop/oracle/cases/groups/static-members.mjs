// Members that have an instance id, under each protocol.

import { offering, STATIC_A, STATIC_B } from './classic-member.mjs'
import { STATIC_LEAVE_EPOCH } from './consumer-member.mjs'
import { STATIC_REJOIN } from './differences.mjs'
import { offsetAt, topicWith } from './group.mjs'

export const staticJoinCases = [
  {
    title: 'lets a static follower return without a rebalance, and fences its old id',
    versions: '5+',
    errors: ['FENCED_INSTANCE_ID'],
    async run(group, broker) {
      const [a, old] = await group.stable(STATIC_A, STATIC_B)
      const b = await group.classic('b', STATIC_B)
      await b.join()
      await b.sync()
      await a.heartbeat()
      await old.join()
      await old.sync()
      await old.heartbeat()
      await group.commit([topicWith(await broker.createTopic(), offsetAt(0, 1))], old.identity)
      await group.describeClassic()
    },
  },
  {
    title: 'keeps a static leader that returns from assigning',
    versions: '5+',
    async run(group) {
      const [, b] = await group.stable(STATIC_A, STATIC_B)
      const a = await group.classic('a', STATIC_A)
      await a.join()
      await a.sync()
      await b.heartbeat()
    },
  },
  {
    title: 'rebalances when a static member returns before the sync',
    versions: '5+',
    async run(group) {
      const [a] = await group.joined(STATIC_A, STATIC_B)
      const { answer } = await group.beginRebalance(await group.classic('b', STATIC_B), 2)
      await Promise.all([answer, a.join()])
    },
  },
  {
    title: 'rebalances when a static member returns and changes the protocol',
    versions: '5+',
    async run(group) {
      await group.stable({ ...STATIC_A, ...offering('x', 'y') })
      await (await group.classic('a', { ...STATIC_A, ...offering('y') })).join()
    },
  },
  {
    title: 'fences a waiting join when its instance joins again',
    versions: '5+',
    errors: ['FENCED_INSTANCE_ID'],
    async run(group) {
      const [a] = await group.stable(STATIC_A)
      const first = await group.beginRebalance(await group.classic('b', STATIC_B), 2)
      const second = (await group.classic('b', STATIC_B)).join()
      await first.answer
      await Promise.all([second, a.join()])
    },
  },
  {
    title: 'refuses a member id with an instance id that is unknown or not its own',
    versions: '5+',
    errors: ['FENCED_INSTANCE_ID', 'UNKNOWN_MEMBER_ID'],
    async run(group) {
      const [a] = await group.stable(STATIC_A, STATIC_B)
      await a.join({ groupInstanceId: 'unknown' })
      await a.join(STATIC_B)
    },
  },
]

const INSTANCE = { instanceId: 'instance' }

export const staticHeartbeatCases = [
  {
    title: 'keeps the partitions of a static member for its successor',
    errors: ['FENCED_INSTANCE_ID'],
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 2 })
      const old = await group.consumer('old', [topic], INSTANCE)
      await old.join()
      const { memberEpoch } = old
      await old.leave(STATIC_LEAVE_EPOCH)
      await group.describeConsumer()
      await (await group.consumer('successor', [topic], INSTANCE)).join()
      await old.heartbeat({ ...INSTANCE, memberEpoch })
      await group.describeConsumer()
    },
  },
  {
    title: 'refuses an instance id that is in use, or unknown',
    errors: ['UNRELEASED_INSTANCE_ID', 'FENCED_INSTANCE_ID', 'UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const topic = await broker.createTopic()
      const a = await group.consumer('a', [topic], INSTANCE)
      const b = await group.consumer('b', [topic], INSTANCE)
      await a.join()
      await b.join()
      await b.leave(STATIC_LEAVE_EPOCH)
      await b.leave()
      await a.heartbeat({ instanceId: 'unknown' })
      await a.heartbeat({ instanceId: 'unknown', memberEpoch: STATIC_LEAVE_EPOCH })
      await group.describeConsumer()
    },
  },
  {
    title: 'lets a static member return under its old id, with a new subscription',
    async run(group, broker) {
      const topics = [await broker.createTopic(), await broker.createTopic({ suffix: 'other' })]
      const a = await group.consumer('a', topics, INSTANCE)
      await a.join({ subscribedTopicNames: [topics[0].name] })
      await a.leave(STATIC_LEAVE_EPOCH)
      await a.leave(STATIC_LEAVE_EPOCH)
      await a.join()
      await group.describeConsumer()
    },
  },
  {
    title: 'answers a static member that repeats its join, as after a lost answer',
    errors: ['UNRELEASED_INSTANCE_ID'],
    differences: [STATIC_REJOIN],
    async run(group, broker) {
      const a = await group.consumer('a', [await broker.createTopic()], INSTANCE)
      await a.join()
      await a.join()
    },
  },
  {
    title: 'lets a static member leave for good',
    async run(group, broker) {
      const a = await group.consumer('a', [await broker.createTopic()], INSTANCE)
      await a.join()
      await a.leave()
      await group.describeConsumer()
    },
  },
]
