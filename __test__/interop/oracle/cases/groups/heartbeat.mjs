import { HeartbeatApi } from '#dist/protocol/generated/apis.js'

import { STATIC_A, STATIC_B } from './classic-member.mjs'
import { inGroup, SHORT_TIMEOUT_MS } from './group.mjs'
import { mixedGroup } from './migration.mjs'

export const api = HeartbeatApi

export const cases = inGroup(api, [
  {
    title: 'tells a member of a rebalance, and of nothing else',
    errors: ['REBALANCE_IN_PROGRESS'],
    async run(group) {
      const [a] = await group.joined({})
      await a.heartbeat()
      await a.assign([a])
      await a.heartbeat()
      const { answer } = await group.beginRebalance(await group.classic('b'), 2)
      await a.heartbeat()
      await Promise.all([answer, a.join()])
      await a.heartbeat()
    },
  },
  {
    title: 'finds that a silent member has been removed',
    errors: ['REBALANCE_IN_PROGRESS', 'UNKNOWN_MEMBER_ID'],
    async run(group) {
      const [a] = await group.stable({})
      const b = await group.classic('b')
      await b.obtainId()
      const answer = b.join({ sessionTimeoutMs: SHORT_TIMEOUT_MS })
      await group.untilState('PreparingRebalance', 2)
      await Promise.all([answer, a.join()])
      await group.untilState('PreparingRebalance', 1)
      await b.heartbeat()
      await a.heartbeat()
      await a.join()
    },
  },
  {
    title: 'refuses unknown groups, members and generations',
    errors: ['INVALID_GROUP_ID', 'UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION'],
    async run(group, broker) {
      const [a] = await group.stable({})
      await a.heartbeat({ groupId: '' })
      await a.heartbeat({ groupId: broker.name('missing') })
      for (const memberId of ['', 'nobody']) await a.heartbeat({ memberId })
      for (const generationId of [-1, 0, 2]) await a.heartbeat({ generationId })
      await a.leave()
      await a.heartbeat()
    },
  },
  {
    title: 'checks the instance id',
    versions: '3+',
    errors: ['FENCED_INSTANCE_ID', 'UNKNOWN_MEMBER_ID'],
    async run(group) {
      const [a] = await group.stable(STATIC_A, STATIC_B)
      for (const groupInstanceId of ['instance-b', 'unknown', null]) {
        await a.heartbeat({ groupInstanceId })
      }
    },
  },
  {
    title: 'checks a classic member of a consumer group',
    errors: ['UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION', 'REBALANCE_IN_PROGRESS'],
    async run(group, broker) {
      const { classic, consumer } = await mixedGroup(group, broker)
      await classic.heartbeat()
      await classic.heartbeat({ generationId: 99 })
      await classic.heartbeat({ memberId: 'nobody' })
      await classic.heartbeat({ memberId: consumer.memberId, generationId: consumer.memberEpoch })
    },
  },
  {
    title: 'finds that a silent classic member of a consumer group has been removed',
    errors: ['UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const { classic } = await mixedGroup(group, broker)
      await classic.join({ sessionTimeoutMs: SHORT_TIMEOUT_MS })
      await group.untilDescribed(({ members }) => members.length === 1)
      await classic.heartbeat()
    },
  },
])
