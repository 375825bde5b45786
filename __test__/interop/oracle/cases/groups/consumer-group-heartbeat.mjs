import { ConsumerGroupHeartbeatApi } from '#dist/protocol/generated/apis.js'

import { LEAVE_EPOCH, STATIC_LEAVE_EPOCH } from './consumer-member.mjs'
import { PROMPT_HEARTBEAT } from './differences.mjs'
import { inGroup, MAX_GROUP_SIZE, SHORT_TIMEOUT_MS } from './group.mjs'
import { consumerMigrationCases } from './migration.mjs'
import { staticHeartbeatCases } from './static-members.mjs'
import { subscriptionCases } from './subscriptions.mjs'

export const api = ConsumerGroupHeartbeatApi

/** The range assignor has only one right answer. */
const RANGE = { serverAssignor: 'range' }

async function twoMembers(group, broker, fieldsOfA) {
  const topic = await broker.createTopic({ partitions: 4 })
  const a = await group.consumer('a', [topic], { ...RANGE, ...fieldsOfA })
  await a.join()
  await a.acknowledge()
  return [a, await group.consumer('b', [topic], RANGE)]
}

export const cases = inGroup(api, [
  {
    title: 'gives a lone member everything, and repeats it only when asked in full',
    async run(group, broker) {
      const topics = [
        await broker.createTopic({ partitions: 3 }),
        await broker.createTopic({ suffix: 'other' }),
      ]
      const a = await group.consumer('a', topics)
      await a.join()
      await a.heartbeat()
      await a.acknowledge()
      await a.join({ memberEpoch: a.memberEpoch, topicPartitions: a.assigned })
      await a.join()
      await a.leave()
    },
  },
  {
    title: 'makes up an id for a member without one',
    versions: '0',
    async run(group, broker) {
      const a = await group.consumer('a', [await broker.createTopic()])
      await a.join({ memberId: '' })
      await a.acknowledge()
    },
  },
  {
    title: 'moves a partition only after its owner has given it up',
    differences: [PROMPT_HEARTBEAT],
    async run(group, broker) {
      const [a, b] = await twoMembers(group, broker)
      await b.join()
      const everything = a.assigned
      await a.heartbeat()
      await b.heartbeat()
      await a.heartbeat({ topicPartitions: everything })
      await a.heartbeat()
      await b.heartbeat()
      await a.acknowledge()
      await b.heartbeat()
      await a.leave()
      await b.heartbeat()
    },
  },
  {
    title: 'moves at once a partition that its owner says it has not taken up',
    differences: [PROMPT_HEARTBEAT],
    async run(group, broker) {
      const [a, b] = await twoMembers(group, broker)
      const everything = a.assigned
      await b.join()
      await a.heartbeat({ topicPartitions: [] })
      await b.heartbeat()
      await a.heartbeat({ topicPartitions: everything })
      await group.describeConsumer()
    },
  },
  {
    title: 'fences a member that does not give up a partition in time',
    differences: [PROMPT_HEARTBEAT],
    errors: ['UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const [a, b] = await twoMembers(group, broker, { rebalanceTimeoutMs: SHORT_TIMEOUT_MS })
      await b.join()
      await a.heartbeat()
      await group.untilDescribed(({ members }) => members.length === 1)
      await a.acknowledge()
      await b.heartbeat()
    },
  },
  {
    title: 'accepts the previous epoch after a lost answer, and fences any other',
    differences: [PROMPT_HEARTBEAT],
    errors: ['FENCED_MEMBER_EPOCH'],
    async run(group, broker) {
      const [a, b] = await twoMembers(group, broker)
      const { memberEpoch, assigned: everything } = a
      await b.joinBeside(a)
      await a.heartbeat({ memberEpoch, topicPartitions: a.assigned })
      await a.heartbeat({ memberEpoch, topicPartitions: everything })
      await a.heartbeat({ memberEpoch })
      await a.heartbeat({ memberEpoch: 99, topicPartitions: a.assigned })
      await b.heartbeat({ memberEpoch: 1, topicPartitions: [] })
      await a.join()
    },
  },
  {
    title: 'refuses unknown groups and members',
    errors: ['GROUP_ID_NOT_FOUND', 'UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const [a, b] = await twoMembers(group, broker)
      const classic = group.sibling('classic')
      await classic.emptied()
      for (const memberEpoch of [1, LEAVE_EPOCH]) {
        await a.heartbeat({ groupId: broker.name('missing'), memberEpoch })
        await a.heartbeat({ groupId: classic.id, memberEpoch })
        await b.heartbeat({ memberEpoch })
      }
    },
  },
  {
    title: 'refuses a request that breaks the rules, and creates no group',
    errors: ['INVALID_REQUEST', 'UNSUPPORTED_ASSIGNOR', 'GROUP_ID_NOT_FOUND'],
    async run(group, broker) {
      const topic = await broker.createTopic()
      const a = await group.consumer('a', [topic])
      for (const fields of [
        { groupId: '' },
        { groupId: ' ' },
        { instanceId: '' },
        { rackId: '' },
        { rebalanceTimeoutMs: -1 },
        { topicPartitions: null },
        { topicPartitions: [{ topicId: topic.id, partitions: [0] }] },
        { subscribedTopicNames: null },
        { serverAssignor: 'unknown' },
        { memberId: '', memberEpoch: 1 },
        { memberId: '', memberEpoch: LEAVE_EPOCH },
        { memberEpoch: STATIC_LEAVE_EPOCH },
        { memberEpoch: -3 },
      ]) {
        await a.join(fields)
      }
      await group.describeConsumer()
    },
  },
  {
    title: 'wants a member to bring its id',
    versions: '1+',
    errors: ['INVALID_REQUEST'],
    run: async (group) => (await group.consumer('a', [])).join({ memberId: '' }),
  },
  {
    title: 'refuses one member more than group.consumer.max.size',
    errors: ['GROUP_MAX_SIZE_REACHED'],
    async run(group) {
      for (let index = 0; index <= MAX_GROUP_SIZE; index++) {
        await (await group.consumer(`member-${index}`, [{ name: 'missing' }])).join()
      }
      await (await group.consumer('member-0', [{ name: 'missing' }])).join()
    },
  },
  ...subscriptionCases,
  ...staticHeartbeatCases,
  ...consumerMigrationCases,
])
