import { SyncGroupApi } from '#dist/protocol/generated/apis.js'

import { MIB } from '../../requests.mjs'
import { STATIC_A, STATIC_B } from './classic-member.mjs'
import { inGroup, SHORT_TIMEOUT_MS } from './group.mjs'
import { mixedGroup } from './migration.mjs'

export const api = SyncGroupApi

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))

export const cases = inGroup(api, [
  {
    title: "gives each member the leader's bytes, whether it asks before or after, or again",
    async run(group) {
      const [a, b, c] = await group.joined({}, {}, {})
      const bytesFor = ({ name }) => Buffer.concat([EVERY_BYTE, Buffer.from(name)])
      await Promise.all([b.sync(), a.assign([a, b, c], bytesFor)])
      await c.sync()
      await b.sync()
      await a.assign([a, b, c])
    },
  },
  {
    title: "gives no bytes to a member that the leader left out, and ignores a follower's",
    async run(group) {
      const [a, b] = await group.joined({}, {})
      await Promise.all([b.assign([a, b]), a.assign([a, { name: 'x', memberId: 'nobody' }])])
      await group.describeClassic()
    },
  },
  {
    title: 'keeps the assignments of overlapping rebalances apart',
    errors: ['REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION'],
    async run(group) {
      const [a, b] = await group.joined({}, {})
      const { generationId } = a
      const waiting = b.sync()
      const c = await group.classic('c')
      const { answer } = await group.beginRebalance(c, 3)
      await waiting
      await a.assign([a, b], () => Buffer.from('too late'))
      await Promise.all([answer, a.join(), b.join()])
      await a.sync({ generationId })
      await group.syncAll([a, b, c])
    },
  },
  {
    title: 'finds that a member which did not sync in time has been removed',
    errors: ['UNKNOWN_MEMBER_ID'],
    async run(group) {
      const [a] = await group.stable({})
      await a.join({ rebalanceTimeoutMs: SHORT_TIMEOUT_MS })
      await group.untilState('Empty', 0)
      await a.sync()
    },
  },
  {
    title: 'refuses unknown groups, members and generations',
    errors: ['INVALID_GROUP_ID', 'UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION'],
    async run(group, broker) {
      const [a] = await group.joined({})
      await a.sync({ groupId: '' })
      await a.sync({ groupId: broker.name('missing') })
      for (const memberId of ['', 'nobody']) await a.sync({ memberId })
      for (const generationId of [-1, 0, 2]) await a.sync({ generationId })
      await a.leave()
      await a.sync()
    },
  },
  {
    title: 'checks the instance id',
    versions: '3+',
    errors: ['FENCED_INSTANCE_ID', 'UNKNOWN_MEMBER_ID'],
    async run(group) {
      const [a] = await group.stable(STATIC_A, STATIC_B)
      for (const groupInstanceId of ['instance-b', 'unknown', null])
        await a.sync({ groupInstanceId })
    },
  },
  {
    title: 'checks the protocol',
    versions: '5+',
    errors: ['INCONSISTENT_GROUP_PROTOCOL'],
    async run(group) {
      const [a] = await group.stable({})
      await a.sync({ protocolType: 'connect' })
      await a.sync({ protocolName: 'other' })
      await a.sync({ protocolType: null })
      await a.sync({ protocolName: null })
    },
  },
  {
    title: 'refuses an assignment too large to store, and rebalances',
    errors: ['UNKNOWN_SERVER_ERROR'],
    async run(group) {
      const [a] = await group.joined({})
      await a.assign([a], () => Buffer.alloc(2 * MIB))
      await group.untilState('PreparingRebalance', 1)
      await a.join()
      await a.assign([a])
    },
  },
  {
    title: 'checks a classic member of a consumer group',
    errors: ['UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION', 'REBALANCE_IN_PROGRESS'],
    async run(group, broker) {
      const { classic, consumer } = await mixedGroup(group, broker)
      await classic.sync()
      await classic.join()
      await classic.sync({ generationId: 99 })
      await classic.sync({ memberId: 'nobody' })
      await classic.sync({ memberId: consumer.memberId, generationId: consumer.memberEpoch })
      await classic.sync()
    },
  },
])
