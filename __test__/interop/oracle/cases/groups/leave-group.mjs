import { LeaveGroupApi } from '#dist/protocol/generated/apis.js'

import { STATIC_A, STATIC_B } from './classic-member.mjs'
import { inGroup } from './group.mjs'
import { mixedGroup } from './migration.mjs'

export const api = LeaveGroupApi

export const cases = inGroup(api, [
  {
    title: 'starts a rebalance, passes on the lead, and at last empties the group',
    errors: ['REBALANCE_IN_PROGRESS', 'UNKNOWN_MEMBER_ID'],
    async run(group) {
      const [a, b] = await group.stable({}, {})
      await a.leave({ reason: 'the consumer is being closed' })
      await a.leave()
      await b.heartbeat()
      await b.join()
      await b.leave()
      await group.describeClassic()
      await (await group.classic('c')).enter()
    },
  },
  {
    title: 'completes a rebalance that waited for the member',
    async run(group) {
      const [a] = await group.stable({})
      const { answer } = await group.beginRebalance(await group.classic('b'), 2)
      await Promise.all([answer, a.leave()])
    },
  },
  {
    title: 'ends the waiting join of the member',
    errors: ['UNKNOWN_MEMBER_ID'],
    async run(group) {
      await group.stable({})
      const b = await group.classic('b')
      const { answer } = await group.beginRebalance(b, 2)
      await group.ask(api, { ...b.identity, members: [b.identity] })
      await answer
    },
  },
  {
    title: 'withdraws an id that was given out and not yet used, and rebalances',
    errors: ['UNKNOWN_MEMBER_ID', 'REBALANCE_IN_PROGRESS'],
    async run(group) {
      const [a] = await group.stable({})
      const b = await group.classic('b')
      await b.obtainId()
      await b.leave()
      await b.join()
      await a.heartbeat()
    },
  },
  {
    title: 'refuses unknown groups and members',
    errors: ['INVALID_GROUP_ID', 'UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const [a] = await group.stable({})
      await a.leave({ groupId: '' })
      await a.leave({ groupId: broker.name('missing') })
      for (const memberId of ['', 'nobody']) await a.leave({ memberId })
      await a.heartbeat()
    },
  },
  {
    title: 'answers each member of a list apart, and removes by instance id alone',
    versions: '3+',
    errors: ['FENCED_INSTANCE_ID', 'UNKNOWN_MEMBER_ID'],
    async run(group) {
      const [a, , c] = await group.stable(STATIC_A, STATIC_B, {})
      await group.ask(api, { members: [] })
      await group.ask(api, {
        members: [
          { ...STATIC_A, memberId: 'nobody' },
          { groupInstanceId: 'unknown' },
          STATIC_B,
          c.identity,
          c.identity,
        ],
      })
      await a.join()
    },
  },
  {
    title: 'removes members of either protocol from a consumer group',
    errors: ['UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const { classic, consumer } = await mixedGroup(group, broker)
      await classic.leave({ memberId: 'nobody' })
      await classic.leave()
      await group.describeConsumer()
      await classic.leave({ memberId: consumer.memberId })
      await consumer.heartbeat()
    },
  },
])
