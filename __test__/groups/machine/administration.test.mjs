import test from 'ava'
import { Coordinator } from './coordinator.mjs'
import * as ask from './requests.mjs'
import { errorOf } from './requests.mjs'

const deleteGroup = (c, groupId) => c.call('deleteGroup', groupId, { version: 3 }).response

test('groups are listed by state and type, in any case', (t) => {
  const c = new Coordinator()
  ask.stableGroup(c)
  ask.enter(c, 'a', { groupId: 'modern' })
  ask.commit(c, {}, { groupId: 'tool' })
  const ids = (filters) => ask.list(c, filters).map(({ groupId }) => groupId)
  t.deepEqual(ids({ statesFilter: ['STABLE'] }), ['g', 'modern'])
  t.deepEqual(ids({ typesFilter: ['Classic'] }), ['g', 'tool'])
  t.deepEqual(ask.list(c, { statesFilter: ['empty'] }), [
    { groupId: 'tool', protocolType: '', groupState: 'Empty', groupType: 'classic' },
  ])
})

test("a classic group shows its members' metadata only while it is stable", (t) => {
  const c = new Coordinator()
  ask.stableGroup(c, [{ clientId: 'app' }])
  const memberAssignment = ask.assignmentBytes({ orders: [0] })
  t.like(ask.describe(c), {
    protocolData: 'sticky',
    members: [{ clientId: 'app', clientHost: '/127.0.0.1', memberAssignment }],
  })
  ask.joinAnew(c)
  t.like(ask.describe(c), {
    protocolData: '',
    members: [{ memberMetadata: Buffer.alloc(0), memberAssignment }],
  })
})

test('a group that is missing or of the other type is not found, or dead before version 6', (t) => {
  const c = new Coordinator()
  ask.enter(c, 'a')
  ask.commit(c, {}, { groupId: 'tool' })
  t.like(ask.describe(c, { version: 5 }), { errorCode: 0, groupState: 'Dead' })
  t.is(ask.describe(c).errorMessage, 'Group g is not a classic group.')
  t.is(ask.describeConsumers(c, 'tool').errorMessage, 'Group tool is not a consumer group.')
  t.is(errorOf(ask.describeConsumers(c, 'none')), 'GROUP_ID_NOT_FOUND')
})

test('only an empty group can be deleted, and its offsets go with it for good', (t) => {
  const c = new Coordinator()
  const member = ask.enter(c, 'a')
  ask.commit(c, member)
  t.is(errorOf(deleteGroup(c, 'g')), 'NON_EMPTY_GROUP')
  ask.beat(c, { ...member, memberEpoch: -1 })
  t.is(errorOf(deleteGroup(c, 'g')), 'NONE')
  c.restart()
  t.is(errorOf(deleteGroup(c, 'g')), 'GROUP_ID_NOT_FOUND')
  t.deepEqual(ask.offsetsOf(c), {})
})
