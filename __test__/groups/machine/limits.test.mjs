import test from 'ava'
import * as limits from '#dist/groups/limits.js'
import { Coordinator } from './coordinator.mjs'
import * as ask from './requests.mjs'
import { errorOf } from './requests.mjs'

const withBytes = (length) => ({ protocols: [{ name: 'p', metadata: Buffer.alloc(length) }] })

test('a full group turns a new member away, but not a static one that returns', (t) => {
  const classic = new Coordinator({ classicMaxSize: 2 })
  ask.stableGroup(classic, [{}, { groupInstanceId: 'i' }])
  t.is(errorOf(ask.join(classic).response), 'GROUP_MAX_SIZE_REACHED')
  t.regex(classic.notes.at(-1), /group\.max\.size is 2/)
  t.is(errorOf(ask.join(classic, { groupInstanceId: 'i' }).response), 'NONE')

  const consumer = new Coordinator({ consumerMaxSize: 1 })
  ask.enter(consumer, 'a')
  t.regex(ask.enter(consumer, 'b').errorMessage, /group\.consumer\.max\.size is 1/)
  t.regex(consumer.notes.at(-1), /group\.consumer\.max\.size is 1/)
  t.is(errorOf(ask.join(consumer).response), 'GROUP_MAX_SIZE_REACHED')
})

test('a stored group that is above a lowered limit shrinks to it', (t) => {
  const c = new Coordinator()
  const members = ask.stableGroup(c, [{}, {}, {}])
  c.settings.classicMaxSize = 2
  c.restart()
  const joins = members.map(({ memberId }) => ask.join(c, { memberId }))
  t.deepEqual(
    joins.map(({ response }) => errorOf(response)),
    ['NONE', 'NONE', 'GROUP_MAX_SIZE_REACHED'],
  )
})

test('one pending member too many displaces the oldest', (t) => {
  const c = new Coordinator({ checksReplay: false })
  const length = limits.MAX_PENDING_MEMBERS + 1
  const ids = Array.from({ length }, () => ask.join(c).response.memberId)
  t.is(errorOf(ask.join(c, { memberId: ids[0] }).response), 'UNKNOWN_MEMBER_ID')
  const kept = ask.join(c, { memberId: ids[1] })
  c.advance(100)
  t.is(errorOf(kept.response), 'NONE')
})

test('abandoned joins make only so many groups, which go soon after room is needed', (t) => {
  const c = new Coordinator({ checksReplay: false })
  ask.commit(c, {}, { groupId: 'known' })
  for (let i = 0; i < c.settings.maxGroupsWithoutOffsets; i++) ask.join(c, { groupId: `g${i}` })
  c.advance(ask.SESSION_MS)
  t.is(errorOf(ask.join(c).response), 'COORDINATOR_NOT_AVAILABLE')
  t.regex(ask.enter(c, 'a').errorMessage, /2000 groups that have committed no offset/)
  t.is(errorOf(ask.enter(c, 'a', { groupId: 'known' })), 'NONE')
  c.advance(1100)
  t.is(errorOf(ask.enter(c, 'a')), 'NONE')
  t.is(ask.list(c).length, 2)
})

test('when offsets fill their memory, those that exist can change, until a group is deleted', (t) => {
  const c = new Coordinator({ maxOffsetBytes: 4000 })
  const commit = (groupId, options) => ask.commit(c, {}, { groupId, ...options })[0]
  t.deepEqual([commit('a'), commit('b')], ['NONE', 'NONE'])
  for (const _ of ['as written', 'as loaded']) {
    t.is(commit('c'), 'INVALID_COMMIT_OFFSET_SIZE')
    t.regex(c.notes.at(-1), /klamm\.offsets\.max\.bytes/)
    t.is(commit('a', { partitions: [0, 1] }), 'INVALID_COMMIT_OFFSET_SIZE')
    t.is(commit('a', { offset: 2, metadata: 'm'.repeat(10) }), 'NONE')
    c.restart()
  }
  t.is(commit('a', { metadata: 'm'.repeat(4000) }), 'NONE')
  t.is(commit('b', { metadata: 'm' }), 'INVALID_COMMIT_OFFSET_SIZE')
  t.is(commit('b', { offset: 3 }), 'NONE')
  c.call('deleteGroup', 'a', { version: 3 })
  t.is(commit('c'), 'NONE')
})

test("a member's metadata must fit a batch, and a group's has a limit too", (t) => {
  const c = new Coordinator({ initialRebalanceDelayMs: 3000 })
  t.is(errorOf(ask.join(c, withBytes(c.maxBatchBytes)).response), 'UNKNOWN_SERVER_ERROR')
  t.regex(c.notes.at(-1), /max\.message\.bytes/)
  const large = { ...withBytes(1_000_000), version: 3 }
  const room = Math.floor(limits.MAX_GROUP_METADATA_BYTES / 1_000_000)
  for (let i = 0; i < room; i++) t.is(ask.join(c, large).response, undefined)
  t.is(errorOf(ask.join(c, large).response), 'UNKNOWN_SERVER_ERROR')
})

test('an assignment that is too large to store is given to nobody', (t) => {
  const c = new Coordinator({ maxBatchBytes: 1000 })
  const leader = ask.joinAnew(c).response
  const assignments = { [leader.memberId]: Buffer.alloc(1000) }
  t.is(errorOf(ask.sync(c, leader, { assignments }).response), 'UNKNOWN_SERVER_ERROR')
  t.deepEqual([ask.describe(c).groupState, c.log], ['PreparingRebalance', []])
})

test('a static member whose return cannot be stored does not fence its old id', (t) => {
  const c = new Coordinator({ maxBatchBytes: 1000 })
  const [old] = ask.stableGroup(c, [{ ...withBytes(0), groupInstanceId: 'i' }])
  const { response } = ask.join(c, { ...withBytes(850), groupInstanceId: 'i' })
  t.is(errorOf(response), 'UNKNOWN_SERVER_ERROR')
  t.is(errorOf(ask.heartbeat(c, old)), 'NONE')
})

test('a heartbeat whose last record is too large takes back the earlier ones', (t) => {
  const c = new Coordinator({ maxBatchBytes: 2000, topics: { orders: 3, wide: 400 } })
  const [classic] = ask.stableGroup(c, [{}])
  const wide = { subscribedTopicNames: ['wide'] }
  t.regex(ask.enter(c, 'a', wide).errorMessage, /batch of 2000 bytes/)
  t.is(errorOf(ask.heartbeat(c, classic)), 'NONE')

  const a = ask.enter(c, 'a')
  const before = ask.describeConsumers(c)
  t.is(errorOf(ask.beat(c, a, { ...wide, owned: {} })), 'UNKNOWN_SERVER_ERROR')
  t.deepEqual(ask.describeConsumers(c), before)
})

test('a commit is stored whole or not at all, and a deletion in as many batches as it takes', (t) => {
  const c = new Coordinator({
    maxBatchBytes: 1000,
    topics: { orders: 50 },
    offsetMetadataMaxBytes: 4,
  })
  const partitions = Array.from({ length: 50 }, (_, i) => i)
  t.deepEqual(new Set(ask.commit(c, {}, { partitions })), new Set(['INVALID_COMMIT_OFFSET_SIZE']))
  t.regex(c.notes.at(-1), /max\.message\.bytes/)
  t.deepEqual(ask.commit(c, {}, { metadata: '12345' }), ['OFFSET_METADATA_TOO_LARGE'])
  t.regex(c.notes.at(-1), /offset\.metadata\.max\.bytes/)
  t.deepEqual(c.log, [])
  for (const partition of partitions)
    ask.commit(c, {}, { partitions: [partition], metadata: '1234' })
  t.is(Object.keys(ask.offsetsOf(c)).length, 50)
  t.is(errorOf(c.call('deleteGroup', 'g', { version: 2 }).response), 'NONE')
})

test('a member whose removal cannot be stored is removed once it can', (t) => {
  const c = new Coordinator()
  ask.enter(c, 'a')
  c.shard.maxBatchBytes = 100
  c.advance(45_000)
  t.is(ask.describeConsumers(c).members.length, 1)
  c.shard.maxBatchBytes = 1000
  c.advance(10_000)
  t.is(ask.describeConsumers(c).groupState, 'Empty')
})

test('a group has room for only so many regular expressions', (t) => {
  const c = new Coordinator({ checksReplay: false })
  const enter = (i, pattern = `t${i}`) =>
    errorOf(ask.enter(c, `m${i}`, { subscribedTopicRegex: pattern }))
  for (let i = 0; i < limits.MAX_GROUP_PATTERNS; i++) t.is(enter(i), 'NONE')
  t.deepEqual([enter(-1), enter(-1, 't0')], ['INVALID_REGULAR_EXPRESSION', 'NONE'])
})

test('the longest names give ids, messages and records that can still be sent', (t) => {
  const c = new Coordinator()
  const longest = 'x'.repeat(32_767)
  t.true(ask.joinAnew(c, { clientId: longest }).response.memberId.length < 1100)
  t.is(ask.describe(c, { groupId: longest }).errorMessage.length, limits.MAX_MESSAGE_LENGTH)
  // What 20,000 bytes that are not UTF-8 decode to.
  const groupId = '\ufffd'.repeat(20_000)
  t.deepEqual(ask.commit(c, {}, { groupId }), ['INVALID_COMMIT_OFFSET_SIZE'])
})
