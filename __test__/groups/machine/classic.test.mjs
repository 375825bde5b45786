import test from 'ava'
import { Coordinator } from './coordinator.mjs'
import * as ask from './requests.mjs'
import { errorOf } from './requests.mjs'

const stateOf = (c) => ask.describe(c).groupState
const memberCount = (c) => ask.describe(c).members.length

/** Lets time pass while these members heartbeat. */
function keepAlive(c, members, durationMs) {
  for (let ms = 0; ms < durationMs; ms += 5000) {
    for (const member of members) ask.heartbeat(c, member)
    c.advance(5000)
  }
}

test('a first join gets only an id from version 4, unless the member is static', (t) => {
  const first = ask.join(new Coordinator(), { version: 4, clientId: 'app' }).response
  t.is(errorOf(first), 'MEMBER_ID_REQUIRED')
  t.regex(first.memberId, /^app-./)
  for (const fields of [{ version: 0 }, { version: 3 }, { version: 5, groupInstanceId: 'i' }]) {
    t.like(ask.join(new Coordinator(), fields).response, { errorCode: 0, generationId: 1 })
  }
})

test('a join with a bad group id, timeout, member id or protocol makes no group', (t) => {
  const c = new Coordinator()
  const refusal = (fields) => errorOf(ask.join(c, fields).response)
  t.is(refusal({ groupId: '' }), 'INVALID_GROUP_ID')
  t.is(refusal({ sessionTimeoutMs: 5999 }), 'INVALID_SESSION_TIMEOUT')
  t.is(refusal({ sessionTimeoutMs: 1_800_001 }), 'INVALID_SESSION_TIMEOUT')
  t.is(refusal({ memberId: 'nobody' }), 'UNKNOWN_MEMBER_ID')
  t.is(refusal({ protocols: [] }), 'INCONSISTENT_GROUP_PROTOCOL')
  t.is(refusal({ protocolType: '' }), 'INCONSISTENT_GROUP_PROTOCOL')
  t.deepEqual(ask.list(c), [])
})

test('a group settles without 100 joins that were abandoned after they got an id', (t) => {
  const c = new Coordinator()
  const [leader] = ask.stableGroup(c, [{}])
  for (let i = 0; i < 100; i++) ask.join(c)
  const rejoin = ask.join(c, { memberId: leader.memberId })
  t.is(rejoin.response, undefined)
  c.advance(ask.SESSION_MS)
  t.like(rejoin.response, { generationId: 2, members: { length: 1 } })
})

test('a group settles without 100 joins of version 0 that were abandoned while parked', (t) => {
  const c = new Coordinator()
  const [{ memberId }] = ask.stableGroup(c, [{}])
  for (let i = 0; i < 100; i++) ask.join(c, { version: 0 })
  const leader = ask.join(c, { memberId }).response
  t.is(leader.members.length, 101)
  ask.sync(c, leader)
  keepAlive(c, [leader], ask.SESSION_MS)
  t.is(errorOf(ask.heartbeat(c, leader)), 'REBALANCE_IN_PROGRESS')
  t.is(ask.join(c, { memberId }).response.members.length, 1)
})

test('a member that heartbeats but does not rejoin is dropped at the rebalance timeout', (t) => {
  const c = new Coordinator()
  const [stuck] = ask.stableGroup(c, [{}])
  const newcomer = ask.joinAnew(c)
  keepAlive(c, [stuck], ask.REBALANCE_MS - 5000)
  t.is(newcomer.response, undefined)
  keepAlive(c, [stuck], 5000)
  t.like(newcomer.response, { leader: newcomer.memberId, members: { length: 1 } })
  t.is(errorOf(ask.heartbeat(c, stuck)), 'UNKNOWN_MEMBER_ID')
})

test('a new member does not wait longer than five minutes for its first generation', (t) => {
  const c = new Coordinator()
  const [stuck] = ask.stableGroup(c, [{ rebalanceTimeoutMs: 3_600_000 }])
  const newcomer = ask.joinAnew(c)
  keepAlive(c, [stuck], 300_000)
  t.is(errorOf(newcomer.response), 'UNKNOWN_MEMBER_ID')
})

test('a parked sync ends when the leader never sends the assignment', (t) => {
  const c = new Coordinator()
  const [{ memberId }] = ask.stableGroup(c, [{}])
  const follower = ask.joinAnew(c)
  const leader = ask.join(c, { memberId }).response
  const parked = ask.sync(c, follower.response)
  keepAlive(c, [leader], ask.REBALANCE_MS)
  t.is(errorOf(parked.response), 'REBALANCE_IN_PROGRESS')
  t.is(memberCount(c), 1)
})

test('the first rebalance waits while members keep coming', (t) => {
  const c = new Coordinator({ initialRebalanceDelayMs: 3000 })
  const first = ask.joinAnew(c)
  c.advance(2000)
  ask.joinAnew(c)
  c.advance(3999)
  t.is(first.response, undefined)
  c.advance(1)
  t.like(first.response, { generationId: 1, members: { length: 2 } })
})

test('with no initial delay, clients that got their ids together share the first generation', (t) => {
  const c = new Coordinator()
  const ids = [ask.join(c), ask.join(c)].map(({ response }) => response.memberId)
  const [first] = ids.map((memberId) => ask.join(c, { memberId }))
  t.like(first.response, { generationId: 1, members: { length: 2 } })
})

test('metadata and assignments of any protocol type pass unchanged, also through a restart', (t) => {
  const c = new Coordinator()
  const offer = (text) => ({
    protocolType: 'connect',
    protocols: [{ name: 'sessioned', metadata: Buffer.from(text) }],
  })
  const { memberId } = ask.joinAnew(c, offer('\xffone'))
  const second = ask.joinAnew(c, offer(''))
  const leader = ask.join(c, { ...offer('\xffone'), memberId }).response
  t.deepEqual(
    leader.members.map(({ metadata }) => String(metadata)),
    ['\xffone', ''],
  )
  t.deepEqual(second.response.members, [])

  const parked = ask.sync(c, second.response)
  const bytes = Buffer.from([0xfe])
  const own = ask.sync(c, leader, { assignments: { [second.memberId]: bytes } })
  t.deepEqual([parked.response.assignment, own.response.assignment], [bytes, Buffer.alloc(0)])
  c.restart()
  t.deepEqual(ask.sync(c, second.response).response.assignment, bytes)
})

test('a sync that a newer rebalance overtakes gets an error, never an old assignment', (t) => {
  const c = new Coordinator()
  const [first, second] = ask.stableGroup(c)
  const leader = ask.join(c, { memberId: first.memberId })
  const follower = ask.join(c, { memberId: second.memberId }).response
  const parked = ask.sync(c, follower)
  ask.joinAnew(c)
  t.is(errorOf(parked.response), 'REBALANCE_IN_PROGRESS')
  t.is(errorOf(ask.sync(c, leader.response).response), 'REBALANCE_IN_PROGRESS')
  t.is(errorOf(ask.sync(c, second).response), 'ILLEGAL_GENERATION')
})

test('a repeated request takes the place of the parked one, which is answered', (t) => {
  const c = new Coordinator()
  ask.stableGroup(c, [{}])
  const parked = ask.joinAnew(c)
  const repeat = ask.join(c, { memberId: parked.memberId })
  t.is(errorOf(parked.response), 'REBALANCE_IN_PROGRESS')
  t.is(repeat.response, undefined)
})

test('a follower that asks for nothing new gets its generation again, with no rebalance', (t) => {
  const c = new Coordinator()
  const [, { memberId, generationId }] = ask.stableGroup(c)
  t.like(ask.join(c, { memberId }).response, { errorCode: 0, generationId })
  t.is(stateOf(c), 'Stable')
  ask.join(c, { memberId, protocols: ask.subscription(['other']) })
  t.is(stateOf(c), 'PreparingRebalance')
})

test('the protocol is the favourite among those that all members offer', (t) => {
  const c = new Coordinator()
  const offer = (...names) => ({
    protocols: names.map((name) => ({ name, metadata: Buffer.alloc(0) })),
  })
  const [leader] = ask.stableGroup(c, [offer('a', 'b', 'c'), offer('c', 'b'), offer('a', 'c', 'b')])
  t.is(leader.protocolName, 'c')
  t.is(errorOf(ask.join(c, offer('a')).response), 'INCONSISTENT_GROUP_PROTOCOL')
  t.is(errorOf(ask.join(c, offer('b')).response), 'MEMBER_ID_REQUIRED')
})

test('a leave reports on each member, and before version 3 at the top', (t) => {
  const c = new Coordinator()
  const [dynamic] = ask.stableGroup(c, [{}, { groupInstanceId: 'i' }])
  const { members } = ask.leave(c, [
    { memberId: 'impostor', groupInstanceId: 'i' },
    { groupInstanceId: 'i' },
    { memberId: 'nobody' },
  ])
  t.deepEqual(members.map(errorOf), ['FENCED_INSTANCE_ID', 'NONE', 'UNKNOWN_MEMBER_ID'])
  t.is(errorOf(ask.leave(c, [dynamic], { version: 2 })), 'NONE')
  t.is(errorOf(ask.leave(c, [dynamic], { version: 2 })), 'UNKNOWN_MEMBER_ID')
  c.restart()
  t.is(stateOf(c), 'Empty')
})

test('a step of the wall clock ends no session, and a restart starts each anew', (t) => {
  const c = new Coordinator()
  ask.stableGroup(c)
  c.stepWallClock(3_600_000)
  c.advance(ask.SESSION_MS - 1)
  c.restart()
  c.advance(ask.SESSION_MS - 1)
  t.is(memberCount(c), 2)
  c.advance(1)
  t.is(stateOf(c), 'Empty')
})

test('a returning static member fences its old id, also after a restart', (t) => {
  const c = new Coordinator()
  const [, old] = ask.stableGroup(c, [{}, { groupInstanceId: 'i' }])
  const back = { ...ask.join(c, { groupInstanceId: 'i' }).response, groupInstanceId: 'i' }
  t.not(back.memberId, old.memberId)
  t.is(back.generationId, old.generationId)
  c.restart()
  t.is(errorOf(ask.heartbeat(c, old)), 'FENCED_INSTANCE_ID')
  t.deepEqual(ask.commit(c, old), ['FENCED_INSTANCE_ID'])
  t.deepEqual(ask.assignmentOf(ask.sync(c, back).response), { orders: [1] })
})

test('a returning static leader is kept from assigning', (t) => {
  const c = new Coordinator()
  ask.stableGroup(c, [{ groupInstanceId: 'i' }, {}])
  const told = ask.join(c, { groupInstanceId: 'i' }).response
  t.like(told, { leader: told.memberId, skipAssignment: true, members: { length: 2 } })
  const older = ask.join(c, { groupInstanceId: 'i', version: 8 }).response
  t.like(older, { leader: told.memberId, skipAssignment: false, members: [] })
  t.is(stateOf(c), 'Stable')
})

test('a static member that returns during a rebalance fences its parked join', (t) => {
  const c = new Coordinator()
  ask.stableGroup(c, [{}])
  const parked = ask.join(c, { groupInstanceId: 'i' })
  ask.join(c, { groupInstanceId: 'i' })
  t.is(errorOf(parked.response), 'FENCED_INSTANCE_ID')
  t.is(memberCount(c), 2)
})
