import { JoinGroupApi } from '#dist/protocol/generated/apis.js'

import { HOUR_MS } from '../../requests.mjs'
import { offering } from './classic-member.mjs'
import { inGroup, MAX_GROUP_SIZE, offsetAt, SHORT_TIMEOUT_MS, topicWith } from './group.mjs'
import { classicMigrationCases } from './migration.mjs'
import { staticJoinCases } from './static-members.mjs'

export const api = JoinGroupApi

const SHORT_TIMEOUTS = { sessionTimeoutMs: SHORT_TIMEOUT_MS, rebalanceTimeoutMs: SHORT_TIMEOUT_MS }

export const cases = inGroup(api, [
  {
    title: 'admits a member without an id at once',
    versions: '0-3',
    run: async (group) => (await group.classic('a')).join(),
  },
  {
    title: 'gives a new member its id, and admits it when it comes back',
    versions: '4+',
    errors: ['MEMBER_ID_REQUIRED'],
    async run(group) {
      const a = await group.classic('a', { reason: 'größe '.repeat(100) })
      await a.join()
      await a.join()
      await group.describeClassic()
    },
  },
  {
    title: "shows every member's metadata to the leader alone",
    run: (group) => group.joined({}, {}, {}),
  },
  {
    title: 'does not wait for ever for ids that were abandoned',
    versions: '4+',
    errors: ['UNKNOWN_MEMBER_ID'],
    async run(group) {
      const [a] = await group.stable({})
      const ghost = await group.classic('ghost', SHORT_TIMEOUTS)
      for (let count = 0; count < 100; count++) await ghost.obtainId()
      await group.admit(await group.classic('b'), [a])
      await ghost.join()
    },
  },
  {
    title: 'goes on without a member that does not rejoin in time',
    versions: '1+',
    errors: ['UNKNOWN_MEMBER_ID'],
    async run(group) {
      const rebalanceTimeoutMs = 10 * SHORT_TIMEOUT_MS
      const [a] = await group.stable({ rebalanceTimeoutMs })
      await (await group.classic('b', { rebalanceTimeoutMs })).enter()
      await a.join()
    },
  },
  {
    title: 'repeats its answer to a member that rejoins unchanged',
    async run(group) {
      const [a, b] = await group.joined({}, {})
      await a.join()
      await b.join()
      await group.syncAll([a, b])
      await b.join()
      await group.describeClassic()
    },
  },
  {
    title: 'rebalances when the leader rejoins, or a follower with new metadata',
    async run(group) {
      const [a, b] = await group.stable({}, {})
      for (const [first, second, fields] of [
        [a, b, {}],
        [b, a, offering('range')],
      ]) {
        const answer = first.join(fields)
        await group.untilState('PreparingRebalance', 2)
        await Promise.all([answer, second.join()])
        await group.syncAll([a, b])
      }
    },
  },
  {
    title: 'chooses, of the protocols that all have, the one that most prefer',
    async run(group) {
      await group.joined(offering('w', 'x', 'y'), offering('z', 'x', 'y'))
      const other = group.sibling('other')
      const [a] = await other.joined(offering('x', 'y'))
      const b = await other.beginRebalance(await other.classic('b', offering('y', 'x')), 2)
      const c = await other.beginRebalance(await other.classic('c', offering('z', 'y', 'x')), 3)
      await Promise.all([b.answer, c.answer, a.join()])
    },
  },
  {
    title: 'refuses a member that has no protocol in common with the group',
    errors: ['INCONSISTENT_GROUP_PROTOCOL'],
    async run(group) {
      const b = await group.classic('b')
      await b.join({ protocols: [] })
      await b.join({ protocolType: '' })
      const [a] = await group.stable(offering('x', 'y'))
      await b.join(offering('z'))
      await b.join({ ...offering('x'), protocolType: 'connect' })
      await a.join(offering('z'))
      await a.join({ protocols: [] })
      await group.describeClassic()
    },
  },
  {
    title: "serves Connect's protocol type, and another once the group is empty",
    async run(group) {
      const worker = { protocolType: 'connect', ...offering('sessioned', 'default') }
      const [a, b] = await group.stable(worker, worker)
      await group.describeClassic()
      await a.leave()
      await b.leave()
      await (await group.classic('c')).enter()
    },
  },
  {
    title: 'takes over a group that only has offsets',
    async run(group, broker) {
      await group.commit([topicWith(await broker.createTopic(), offsetAt(0, 5))])
      await group.stable({})
      await group.fetchOffsets(null)
    },
  },
  {
    title: 'passes on large and empty metadata',
    async run(group) {
      const withMetadata = (metadata) => ({ protocols: [{ name: 'range', metadata }] })
      await group.stable(
        withMetadata(Buffer.alloc(300_000, 'large')),
        withMetadata(Buffer.alloc(0)),
      )
    },
  },
  {
    title: 'takes long and unusual names',
    async run(group) {
      const odd = group.sibling('größe ../\u0000'.padEnd(5000, '.'))
      await odd.stable({ protocolType: ' ', ...offering('größe', '') })
      await odd.describeClassic()
    },
  },
  {
    title: 'refuses an empty group id and a session timeout out of range',
    errors: ['INVALID_GROUP_ID', 'INVALID_SESSION_TIMEOUT'],
    async run(group) {
      const a = await group.classic('a')
      await a.join({ groupId: '' })
      await a.join({ groupId: '', memberId: 'nobody' })
      for (const sessionTimeoutMs of [-1, SHORT_TIMEOUT_MS - 1, HOUR_MS / 2 + 1]) {
        await a.join({ sessionTimeoutMs })
      }
      await a.join({ sessionTimeoutMs: 0, memberId: 'nobody' })
    },
  },
  {
    title: 'refuses an id that it did not give out',
    errors: ['UNKNOWN_MEMBER_ID', 'GROUP_ID_NOT_FOUND'],
    async run(group) {
      const stranger = await group.classic('stranger')
      await stranger.join({ memberId: 'nobody' })
      await group.describeClassic()
      await group.stable({})
      await stranger.join({ memberId: 'nobody' })
    },
  },
  {
    title: 'refuses one member more than group.max.size',
    errors: ['GROUP_MAX_SIZE_REACHED'],
    async run(group) {
      await group.stable(...Array.from({ length: MAX_GROUP_SIZE }, () => ({})))
      await (await group.classic('e')).join()
      await group.describeClassic()
    },
  },
  ...staticJoinCases,
  ...classicMigrationCases,
])
