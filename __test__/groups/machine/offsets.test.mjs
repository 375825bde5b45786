import test from 'ava'
import { Coordinator } from './coordinator.mjs'
import * as ask from './requests.mjs'
import { errorOf } from './requests.mjs'

const DAY_MS = 86_400_000
const CHECK_MS = 600_000
const OUTSIDER = {}

/** Ages what is stored, and lets one check run. */
function age(c, ms) {
  c.stepWallClock(ms - CHECK_MS)
  c.advance(CHECK_MS)
}

test('a classic commit needs the current generation of a member', (t) => {
  const c = new Coordinator()
  const [member] = ask.stableGroup(c)
  t.deepEqual(ask.commit(c, member, { offset: 5 }), ['NONE'])
  t.deepEqual(ask.commit(c, { ...member, generationId: 1 }), ['ILLEGAL_GENERATION'])
  t.deepEqual(ask.commit(c, { ...member, memberId: 'nobody' }), ['UNKNOWN_MEMBER_ID'])
  t.deepEqual(ask.commit(c, OUTSIDER), ['UNKNOWN_MEMBER_ID'])
  t.deepEqual(ask.commit(c, member, { groupId: 'none' }), ['GROUP_ID_NOT_FOUND'])
  t.deepEqual(ask.commit(c, member, { groupId: 'none', version: 8 }), ['ILLEGAL_GENERATION'])
  t.deepEqual(ask.offsetsOf(c), { 'orders-0': 5 })
})

test('members commit while a rebalance prepares, but not while it completes', (t) => {
  const c = new Coordinator()
  const [member] = ask.stableGroup(c, [{}])
  ask.joinAnew(c)
  t.deepEqual(ask.commit(c, member), ['NONE'])
  const rejoined = ask.join(c, { memberId: member.memberId }).response
  t.deepEqual(ask.commit(c, rejoined), ['REBALANCE_IN_PROGRESS'])
})

test('an older member epoch may commit only for partitions held since then', (t) => {
  const c = new Coordinator()
  const old = ask.enter(c, 'a')
  c.growTopic('orders', 1)
  const current = ask.beat(c, old)
  c.restart()
  t.deepEqual(ask.commit(c, old, { partitions: [0] }), ['NONE'])
  t.deepEqual(ask.commit(c, old, { partitions: [1, 3] }), Array(2).fill('STALE_MEMBER_EPOCH'))
  t.deepEqual(ask.commit(c, { ...old, memberEpoch: 99 }), ['STALE_MEMBER_EPOCH'])
  t.deepEqual(ask.commit(c, current, { version: 8 }), ['UNSUPPORTED_VERSION'])
  t.deepEqual(ask.offsetsOf(c), { 'orders-0': 1 })
  const fetchAs = ({ memberId, memberEpoch }) =>
    errorOf(ask.fetchOffsets(c, { memberId, memberEpoch }))
  t.deepEqual([current, old, { ...old, memberId: 'b' }].map(fetchAs), [
    'NONE',
    'STALE_MEMBER_EPOCH',
    'UNKNOWN_MEMBER_ID',
  ])
})

test('a fetch lists every partition that was asked for, with what was committed or -1', (t) => {
  const c = new Coordinator()
  ask.commit(c, OUTSIDER, { partitions: [0], offset: 3, metadata: 'note', leaderEpoch: 4 })
  ask.commit(c, OUTSIDER, { partitions: [1], offset: 0, metadata: null })
  c.restart()
  const topics = [{ name: 'orders', partitionIndexes: [0, 1, 2] }]
  const none = { committedOffset: -1, committedLeaderEpoch: -1, metadata: '', errorCode: 0 }
  t.deepEqual(ask.fetchOffsets(c, { topics }).topics[0].partitions, [
    { ...none, partitionIndex: 0, committedOffset: 3, committedLeaderEpoch: 4, metadata: 'note' },
    { ...none, partitionIndex: 1, committedOffset: 0 },
    { ...none, partitionIndex: 2 },
  ])
  t.like(ask.fetchOffsets(c, { groupId: 'none', topics }).topics[0].partitions, [none, none, none])
})

test('version 10 names topics by id', (t) => {
  const c = new Coordinator()
  const topicId = c.topicId('orders')
  t.deepEqual(ask.commit(c, OUTSIDER, { version: 10, topicId, offset: 9 }), ['NONE'])
  t.deepEqual(ask.commit(c, OUTSIDER, { version: 10 }), ['UNKNOWN_TOPIC_ID'])
  const topics = ['gone', topicId].map((id) => ({ name: '', topicId: id, partitionIndexes: [0] }))
  const [known, unknown] = ask.fetchOffsets(c, { version: 10, topics }).topics
  t.like(known, { topicId, partitions: [{ committedOffset: 9 }] })
  t.is(errorOf(unknown.partitions[0]), 'UNKNOWN_TOPIC_ID')
  t.is(ask.fetchOffsets(c, { version: 10 }).topics[0].topicId, topicId)
})

test('a commit to a partition that does not exist fails alone', (t) => {
  const c = new Coordinator()
  t.deepEqual(ask.commit(c, OUTSIDER, { partitions: [0, 3] }), [
    'UNKNOWN_TOPIC_OR_PARTITION',
    'NONE',
  ])
  t.deepEqual(ask.offsetsOf(c), { 'orders-0': 1 })
})

test('offsets without members expire by their age, and the group goes with the last', (t) => {
  const c = new Coordinator()
  ask.commit(c, OUTSIDER, { partitions: [0], version: 2, retentionTimeMs: -1 })
  ask.commit(c, OUTSIDER, { partitions: [1], version: 2, retentionTimeMs: DAY_MS / 4 })
  age(c, DAY_MS / 2)
  ask.commit(c, OUTSIDER, { partitions: [2] })
  t.deepEqual(Object.keys(ask.offsetsOf(c)), ['orders-0', 'orders-2'])
  age(c, DAY_MS / 2)
  t.deepEqual(Object.keys(ask.offsetsOf(c)), ['orders-2'])
  age(c, DAY_MS / 2)
  t.deepEqual(ask.list(c), [])
})

test('a classic group keeps what it subscribes to, until it has been empty for the retention', (t) => {
  const c = new Coordinator({ topics: { orders: 1, former: 1 } })
  const [member] = ask.stableGroup(c, [{ sessionTimeoutMs: 1_800_000 }])
  for (const topic of ['orders', 'former']) ask.commit(c, member, { topic })
  age(c, 2 * DAY_MS)
  ask.leave(c, [member])
  c.restart()
  age(c, DAY_MS - 1)
  t.deepEqual(ask.offsetsOf(c), { 'orders-0': 1 })
  age(c, CHECK_MS)
  t.deepEqual(ask.list(c), [])
})

test('a consumer group keeps what its regular expression matches', (t) => {
  const c = new Coordinator({ topics: { orders: 1, former: 1 }, consumerSessionTimeoutMs: DAY_MS })
  const member = ask.enter(c, 'a', { subscribedTopicNames: [], subscribedTopicRegex: 'o.*' })
  for (const topic of ['orders', 'former']) ask.commit(c, member, { topic })
  c.restart()
  age(c, DAY_MS)
  t.deepEqual(ask.offsetsOf(c), { 'orders-0': 1 })
})

test('offsets go with their topic, also if that happened while the shard was not loaded', (t) => {
  for (const isLoaded of [true, false]) {
    const c = new Coordinator({ topics: { kept: 1, deleted: 1, again: 1 } })
    for (const topic of ['kept', 'deleted', 'again']) ask.commit(c, OUTSIDER, { topic })
    ask.commit(c, OUTSIDER, { topic: 'deleted', groupId: 'old', retentionTimeMs: DAY_MS })
    if (!isLoaded) c.unload()
    c.deleteTopic('deleted')
    c.deleteTopic('again')
    c.createTopic('again', 1)
    c.growTopic('kept', 1)
    if (!isLoaded) c.restart()
    t.deepEqual([ask.offsetsOf(c), ask.offsetsOf(c, 'old')], [{ 'kept-0': 1 }, {}])
  }
})

test('offsets can be deleted only for topics that the group does not read', (t) => {
  const c = new Coordinator({ topics: { orders: 1, former: 1 } })
  const [member] = ask.stableGroup(c, [{}])
  ask.joinAnew(c, { groupId: 'workers', protocolType: 'connect' })
  for (const topic of ['orders', 'former']) ask.commit(c, member, { topic })
  const topics = ['none', 'orders', 'former'].map((name) => ({
    name,
    partitions: [{ partitionIndex: 0 }],
  }))
  const remove = (groupId) => c.call('deleteOffsets', { groupId, topics }, { version: 0 }).response
  t.deepEqual(
    remove('g').topics.map(({ partitions }) => errorOf(partitions[0])),
    ['UNKNOWN_TOPIC_OR_PARTITION', 'GROUP_SUBSCRIBED_TO_TOPIC', 'NONE'],
  )
  t.deepEqual(ask.offsetsOf(c), { 'orders-0': 1 })
  t.deepEqual(['workers', 'none', ''].map(remove).map(errorOf), [
    'NON_EMPTY_GROUP',
    'GROUP_ID_NOT_FOUND',
    'INVALID_GROUP_ID',
  ])
})
