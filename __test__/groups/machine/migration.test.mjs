import test from 'ava'
import { Coordinator } from './coordinator.mjs'
import * as ask from './requests.mjs'
import { errorOf } from './requests.mjs'

const typeOf = (c) => ask.list(c)[0].groupType

/** Joins again, claiming `owned`, and syncs. */
function rejoin(c, { memberId }, owned) {
  const member = ask.join(c, { memberId, protocols: ask.subscription(['orders'], owned) }).response
  return { ...member, assigned: ask.assignmentOf(ask.sync(c, member).response) }
}

test('a live group moves to the consumer protocol and back, and keeps its offsets', (t) => {
  const c = new Coordinator({ topics: { orders: 2 } })
  let [classic] = ask.stableGroup(c, [{}])
  ask.commit(c, classic, { offset: 7 })

  const modern = ask.enter(c, 'modern')
  t.deepEqual(ask.partitionsOf(c, modern), { orders: [1] })
  t.deepEqual(
    ask.describeConsumers(c).members.map(({ memberType }) => memberType),
    [0, 1],
  )
  t.is(errorOf(ask.heartbeat(c, classic)), 'REBALANCE_IN_PROGRESS')
  classic = rejoin(c, classic, { orders: [0] })
  t.like(classic, { leader: '', generationId: modern.memberEpoch, assigned: { orders: [0] } })
  t.is(errorOf(ask.heartbeat(c, classic)), 'NONE')

  ask.beat(c, { ...modern, memberEpoch: -1 })
  t.is(typeOf(c), 'classic')
  c.restart()
  t.is(errorOf(ask.heartbeat(c, classic)), 'REBALANCE_IN_PROGRESS')
  t.is(rejoin(c, classic, {}).leader, classic.memberId)
  t.deepEqual(ask.offsetsOf(c), { 'orders-0': 7 })
})

test('a partition that a cooperative member is still giving up is not handed on', (t) => {
  const c = new Coordinator()
  const protocols = ask.subscription(['orders'], { orders: [0, 1, 2] })
  const [classic] = ask.stableGroup(c, [{ protocols }])
  const modern = ask.enter(c, 'modern')
  t.deepEqual(ask.partitionsOf(c, modern), {})
  rejoin(c, classic, { orders: [0] })
  t.not(ask.partitionsOf(c, ask.beat(c, modern)).orders, undefined)
})

test("an upgrade by a static member's successor rebalances only a group that was not settled", (t) => {
  for (const partitions of [1, 2]) {
    const c = new Coordinator({ topics: { orders: partitions } })
    ask.stableGroup(c, [{ groupInstanceId: 'i' }])
    const successor = ask.enter(c, 'modern', { instanceId: 'i' })
    t.is(successor.memberEpoch, partitions)
    t.is(ask.partitionsOf(c, successor).orders.length, partitions)
  }
})

test('an upgrade answers the joins that were parked', (t) => {
  const c = new Coordinator()
  ask.stableGroup(c, [{}])
  const parked = ask.joinAnew(c)
  ask.enter(c, 'modern')
  t.is(errorOf(parked.response), 'REBALANCE_IN_PROGRESS')
  t.is(errorOf(rejoin(c, parked, {})), 'NONE')
})

test('a classic member of a consumer group that does not sync or rejoin is fenced', (t) => {
  const c = new Coordinator({ consumerSessionTimeoutMs: 1_000_000 })
  ask.enter(c, 'modern')
  const slow = { sessionTimeoutMs: 1_000_000 }
  const unsynced = ask.joinAnew(c, slow).response
  const stale = ask.joinAnew(c, slow).response
  ask.sync(c, stale)
  ask.enter(c, 'another')
  t.is(errorOf(ask.heartbeat(c, stale)), 'REBALANCE_IN_PROGRESS')
  c.advance(ask.REBALANCE_MS)
  for (const member of [unsynced, stale])
    t.is(errorOf(ask.heartbeat(c, member)), 'UNKNOWN_MEMBER_ID')
})

test('a static member that returns with the classic protocol downgrades without a rebalance', (t) => {
  const c = new Coordinator()
  ask.enter(c, 'modern', { instanceId: 'i' })
  const classic = ask.join(c, { groupInstanceId: 'i' }).response
  t.like(ask.list(c)[0], { groupType: 'classic', groupState: 'Stable' })
  t.deepEqual(ask.assignmentOf(ask.sync(c, classic).response), { orders: [0, 1, 2] })
})

test('the migration policy says which way a live group may move', (t) => {
  for (const [migrationPolicy, upgrades, downgrades] of [
    ['bidirectional', true, true],
    ['upgrade', true, false],
    ['downgrade', false, true],
    ['disabled', false, false],
  ]) {
    const up = new Coordinator({ migrationPolicy })
    ask.stableGroup(up)
    t.is(errorOf(ask.enter(up, 'modern')), upgrades ? 'NONE' : 'GROUP_ID_NOT_FOUND')

    const down = new Coordinator({ migrationPolicy })
    const modern = ask.enter(down, 'modern')
    const { response } = ask.join(down, { version: 3 })
    t.is(errorOf(response), migrationPolicy === 'disabled' ? 'INCONSISTENT_GROUP_PROTOCOL' : 'NONE')
    ask.beat(down, { ...modern, memberEpoch: -1 })
    t.is(typeOf(down), downgrades ? 'classic' : 'consumer')
  }
})

test('an empty group takes either protocol, whatever the policy', (t) => {
  const c = new Coordinator({ migrationPolicy: 'disabled' })
  ask.commit(c)
  ask.beat(c, { ...ask.enter(c, 'modern'), memberEpoch: -1 })
  t.is(typeOf(c), 'consumer')
  ask.leave(c, ask.stableGroup(c))
  t.is(typeOf(c), 'classic')
  t.is(errorOf(ask.enter(c, 'modern')), 'NONE')
  t.deepEqual(ask.offsetsOf(c), { 'orders-0': 1 })
})

test('a group whose bytes would not survive an upgrade stays classic and undisturbed', (t) => {
  const withUserData = ask.assignmentBytes({ orders: [0] }, Buffer.from('state'))
  for (const [fields, assignment, cause] of [
    [{ protocolType: 'connect' }, Buffer.alloc(0), /protocol type is connect/],
    [{}, Buffer.from([0]), /malformed/],
    [{}, withUserData, /user data/],
  ]) {
    const c = new Coordinator()
    const member = ask.joinAnew(c, fields).response
    ask.sync(c, member, { assignments: { [member.memberId]: assignment } })
    t.regex(ask.enter(c, 'modern').errorMessage, cause)
    t.is(errorOf(ask.heartbeat(c, member)), 'NONE')
  }
})
