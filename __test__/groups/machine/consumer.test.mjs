import test from 'ava'
import { Coordinator } from './coordinator.mjs'
import * as ask from './requests.mjs'
import { errorOf } from './requests.mjs'

const ALL = { orders: [0, 1, 2] }

/** `a` has been told to keep only `kept`, and `b` waits for the rest. */
function midRebalance(c) {
  const a = ask.enter(c, 'a')
  const b = ask.enter(c, 'b')
  return { a, b, kept: ask.partitionsOf(c, ask.beat(c, a, { owned: ALL })) }
}

const assignedCount = (c, response) => Object.values(ask.partitionsOf(c, response)).flat().length

test('a partition moves only after its owner has reported it given up', (t) => {
  const c = new Coordinator()
  const { a, b, kept } = midRebalance(c)
  t.deepEqual([kept.orders.length, assignedCount(c, b)], [2, 0])
  ask.beat(c, a)
  ask.beat(c, a, { owned: ALL })
  c.restart()
  t.is(ask.beat(c, b).assignment, null)
  t.is(ask.describeConsumers(c).groupState, 'Reconciling')

  t.is(ask.beat(c, a, { owned: kept }).memberEpoch, b.memberEpoch)
  const moved = ALL.orders.filter((partition) => !kept.orders.includes(partition))
  t.deepEqual(ask.partitionsOf(c, ask.beat(c, b)), { orders: moved })
  t.is(ask.describeConsumers(c).groupState, 'Stable')
})

test('an owner that holds on past its rebalance timeout is fenced', (t) => {
  const c = new Coordinator()
  const { a, b } = midRebalance(c)
  for (let ms = 0; ms < ask.REBALANCE_MS; ms += 20_000) {
    t.is(errorOf(ask.beat(c, a, { owned: ALL })), 'NONE')
    ask.beat(c, b)
    c.advance(20_000)
  }
  t.is(errorOf(ask.beat(c, a)), 'UNKNOWN_MEMBER_ID')
  t.deepEqual(ask.partitionsOf(c, ask.beat(c, b)), ALL)
})

test('the previous epoch is accepted only with partitions that are still assigned', (t) => {
  const c = new Coordinator()
  const { a, kept } = midRebalance(c)
  const lost = ask.beat(c, a, { owned: kept })
  t.is(errorOf(ask.beat(c, a, { owned: ALL })), 'FENCED_MEMBER_EPOCH')
  t.is(errorOf(ask.beat(c, a)), 'FENCED_MEMBER_EPOCH')
  t.regex(ask.beat(c, { ...a, memberEpoch: 99 }).errorMessage, /sent the epoch 99, but is in 3/)
  const retry = ask.beat(c, a, { ...ask.FULL, owned: kept })
  t.is(retry.memberEpoch, lost.memberEpoch)
  t.deepEqual(ask.partitionsOf(c, retry), kept)
})

test('a steady heartbeat writes nothing, and only a waiting member is asked back early', (t) => {
  const c = new Coordinator()
  const a = ask.enter(c, 'a')
  const { length } = c.log
  t.like(ask.beat(c, a, { ...ask.FULL, owned: ALL }), { heartbeatIntervalMs: 5000 })
  t.is(c.log.length, length)
  t.is(ask.enter(c, 'b').heartbeatIntervalMs, 250)
})

test('a malformed heartbeat is refused with its cause, and makes no group', (t) => {
  const c = new Coordinator()
  for (const [fields, error, cause] of [
    [{ memberId: ' ' }, 'INVALID_REQUEST', /MemberId/],
    [{ groupId: '' }, 'INVALID_REQUEST', /GroupId/],
    [{ instanceId: '' }, 'INVALID_REQUEST', /InstanceId/],
    [{ rackId: '' }, 'INVALID_REQUEST', /RackId/],
    [{ rebalanceTimeoutMs: -1 }, 'INVALID_REQUEST', /RebalanceTimeoutMs/],
    [{ owned: ALL }, 'INVALID_REQUEST', /TopicPartitions/],
    [{ subscribedTopicNames: null }, 'INVALID_REQUEST', /SubscribedTopicNames/],
    [{ memberEpoch: -2 }, 'INVALID_REQUEST', /InstanceId/],
    [{ memberEpoch: -3 }, 'INVALID_REQUEST', /MemberEpoch -3/],
    [{ memberEpoch: 1 }, 'GROUP_ID_NOT_FOUND', /Group g not found/],
    [{ serverAssignor: 'fair' }, 'UNSUPPORTED_ASSIGNOR', /fair.*uniform, range/],
    [{ subscribedTopicRegex: '(' }, 'INVALID_REGULAR_EXPRESSION', /`\(`/],
  ]) {
    const response = ask.enter(c, 'a', fields)
    t.is(errorOf(response), error)
    t.regex(response.errorMessage, cause)
  }
  t.deepEqual([ask.list(c), c.log], [[], []])
})

test('in version 0 the coordinator makes up the member id', (t) => {
  t.regex(ask.enter(new Coordinator(), '', { version: 0 }).memberId, /./)
})

test('a regular expression follows topics as they are created, grown and deleted', (t) => {
  const c = new Coordinator({ topics: { 'log-a': 1, catalog: 1 } })
  let a = ask.enter(c, 'a', { subscribedTopicNames: [], subscribedTopicRegex: 'log.*' })
  t.deepEqual(ask.partitionsOf(c, a), { 'log-a': [0] })
  c.createTopic('log-b', 1)
  c.growTopic('log-a', 1)
  a = ask.beat(c, a)
  t.deepEqual(ask.partitionsOf(c, a), { 'log-a': [0, 1], 'log-b': [0] })
  c.createTopic('other', 1)
  t.is(ask.beat(c, a).memberEpoch, a.memberEpoch)
  c.deleteTopic('log-a')
  t.deepEqual(ask.partitionsOf(c, ask.beat(c, a)), { 'log-b': [0] })
})

test('a restart changes no epoch, unless topics have changed meanwhile', (t) => {
  const c = new Coordinator()
  const a = ask.enter(c, 'a')
  c.restart()
  t.is(ask.beat(c, a).memberEpoch, a.memberEpoch)
  c.unload()
  c.growTopic('orders', 1)
  c.restart()
  t.is(assignedCount(c, ask.beat(c, a)), 4)
})

test('the assignor is the one that most members name', (t) => {
  const c = new Coordinator()
  const a = ask.enter(c, 'a')
  t.like(ask.describeConsumers(c), { assignorName: 'uniform', groupEpoch: 2 })
  ask.beat(c, a, { serverAssignor: 'range' })
  t.like(ask.describeConsumers(c), { assignorName: 'range', groupEpoch: 3 })
})

test('a static member keeps its partitions while it is away, and its id while it is not', (t) => {
  const c = new Coordinator()
  const instance = { instanceId: 'i' }
  const old = ask.enter(c, 'old', instance)
  t.is(errorOf(ask.enter(c, 'new', instance)), 'UNRELEASED_INSTANCE_ID')
  t.is(ask.beat(c, { ...old, memberEpoch: -2 }, instance).memberEpoch, -2)
  c.restart()
  const successor = ask.enter(c, 'new', instance)
  t.is(successor.memberEpoch, old.memberEpoch)
  t.deepEqual(ask.partitionsOf(c, successor), ALL)
  t.is(errorOf(ask.beat(c, old, instance)), 'FENCED_INSTANCE_ID')
})

test('a static member that missed the answer to its first heartbeat can send it again', (t) => {
  const c = new Coordinator()
  const lost = ask.enter(c, 'a', { instanceId: 'i' })
  t.deepEqual(ask.enter(c, 'a', { instanceId: 'i' }), lost)
})

test('a crowd that joins shares a few runs of the assignor, and settles in prompt heartbeats', (t) => {
  const c = new Coordinator({ topics: { orders: 1000 }, checksReplay: false })
  let members = Array.from({ length: 200 }, (_, i) => {
    c.advance(1)
    return ask.enter(c, `member${i}`)
  })
  t.true(new Set(members.map(({ memberEpoch }) => memberEpoch)).size < 15)
  for (let round = 0; round < 3; round++) {
    t.true(members.every(({ heartbeatIntervalMs }) => heartbeatIntervalMs === 250))
    c.advance(250)
    members = members.map((m) => ask.beat(c, m, { ...ask.FULL, owned: ask.partitionsOf(c, m) }))
  }
  t.is(ask.describeConsumers(c).groupState, 'Stable')
  t.true(members.every((member) => assignedCount(c, member) === 5))
  c.advance(3000)
  t.is(ask.beat(c, members[0]).heartbeatIntervalMs, 5000)
})

test('the assignor does not rest when the member that holds most partitions calls', (t) => {
  const c = new Coordinator({ topics: { orders: 1000 }, checksReplay: false })
  const first = ask.enter(c, 'first')
  ask.beat(c, ask.enter(c, 'second'))
  t.is(ask.describeConsumers(c).groupState, 'Assigning')
  t.is(assignedCount(c, ask.beat(c, first)), 500)
})

test('a topic is taken from a member that unsubscribes, even while the assignor rests', (t) => {
  const c = new Coordinator({ topics: { orders: 1000, x: 1, y: 1 }, checksReplay: false })
  ask.enter(c, 'large')
  c.advance(1000)
  const a = ask.enter(c, 'a', { subscribedTopicNames: ['x', 'y'] })
  const next = ask.beat(c, a, { subscribedTopicNames: ['y'] })
  t.is(ask.describeConsumers(c).groupState, 'Assigning')
  t.deepEqual(ask.partitionsOf(c, next), { y: [0] })
})
