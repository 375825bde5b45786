import test from 'ava'
import { ErrorCode } from '#dist/protocol/errors.js'
import { Coordinator } from './coordinator.mjs'
import * as ask from './requests.mjs'
import { errorOf } from './requests.mjs'

const DAY_MS = 86_400_000
const OUTSIDER = {}
const [P, Q] = [1n, 2n]
const UNSTABLE = 'UNSTABLE_OFFSET_COMMIT'

const send = (c, producerId, offset, options) =>
  ask.commit(c, OUTSIDER, { producerId, offset, ...options })
const sendAs = (c, member, options) => ask.commit(c, member, { producerId: P, ...options })[0]

/** The offset or the error of each partition of "orders". */
function stable(c) {
  const topics = [{ name: 'orders', partitionIndexes: [0, 1, 2] }]
  const { partitions } = ask.fetchOffsets(c, { topics, requireStable: true }).topics[0]
  return partitions.map((each) => (each.errorCode ? errorOf(each) : each.committedOffset))
}

function* orders(items) {
  if (items.length === 0) yield []
  for (const [i, item] of items.entries()) {
    for (const rest of orders(items.toSpliced(i, 1))) yield [item, ...rest]
  }
}

test('offsets count only on commit, and are unstable until then, at a new coordinator too', (t) => {
  for (const isCommit of [true, false]) {
    const c = new Coordinator()
    ask.commit(c, OUTSIDER, { partitions: [0, 2], offset: 3 })
    t.deepEqual(send(c, P, 7, { partitions: [0, 1] }), ['NONE', 'NONE'])
    ask.endTransaction(c, Q, true)
    c.restart()
    t.deepEqual(stable(c), [UNSTABLE, UNSTABLE, 3])
    t.deepEqual(ask.offsetsOf(c), { 'orders-0': 3, 'orders-2': 3 })
    t.is(ask.endTransaction(c, P, isCommit), 0)
    ask.endTransaction(c, P, !isCommit)
    t.deepEqual(stable(c), isCommit ? [7, 7, 3] : [3, -1, 3])
  }
})

test('in any order of commits, deletions and markers, the last record that counts wins', (t) => {
  const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0 }] }]
  const records = { plain: 1, deleted: -1, p: 2, q: 3 }
  const sensible = [...orders([...Object.keys(records), 'endP', 'endQ'])].filter(
    (steps) =>
      steps.indexOf('p') < steps.indexOf('endP') && steps.indexOf('q') < steps.indexOf('endQ'),
  )
  for (const commitsQ of [true, false]) {
    for (const steps of sensible) {
      const c = new Coordinator()
      const actions = {
        plain: () => ask.commit(c, OUTSIDER, { offset: records.plain }),
        deleted: () => c.call('deleteOffsets', { groupId: 'g', topics }, { version: 0 }),
        p: () => send(c, P, records.p),
        q: () => send(c, Q, records.q),
        endP: () => ask.endTransaction(c, P, true),
        endQ: () => ask.endTransaction(c, Q, commitsQ),
      }
      for (const step of steps) actions[step]()
      const last = steps.findLast((step) => step in records && (commitsQ || step !== 'q'))
      t.is(stable(c)[0], records[last], steps.join())
    }
  }
})

test('an offset that is sent again takes the later place', (t) => {
  const c = new Coordinator()
  send(c, P, 1)
  ask.commit(c, OUTSIDER, { offset: 2 })
  send(c, P, 3)
  ask.endTransaction(c, P, true)
  t.is(stable(c)[0], 3)
})

test('what the log refuses leaves no trace', (t) => {
  const c = new Coordinator()
  send(c, P, 1)
  c.refusal = ErrorCode.INVALID_PRODUCER_EPOCH
  t.deepEqual(send(c, P, 2), ['INVALID_PRODUCER_EPOCH'])
  t.deepEqual(send(c, Q, 2, { groupId: 'other' }), ['INVALID_PRODUCER_EPOCH'])
  t.is(ask.endTransaction(c, P, false), ErrorCode.INVALID_PRODUCER_EPOCH)
  t.is(ask.list(c).length, 1)
  c.refusal = 0
  ask.endTransaction(c, P, true)
  t.deepEqual(stable(c), [1, -1, -1])
})

test('a classic group checks the member that a producer names, in any state', (t) => {
  const c = new Coordinator()
  const [member] = ask.stableGroup(c, [{ groupInstanceId: 'i' }])
  t.is(sendAs(c, member), 'NONE')
  t.is(sendAs(c, OUTSIDER), 'NONE')
  t.is(sendAs(c, { memberId: 'nobody' }), 'UNKNOWN_MEMBER_ID')
  t.is(sendAs(c, { ...member, memberId: 'former' }), 'FENCED_INSTANCE_ID')
  ask.joinAnew(c)
  const rejoined = ask.join(c, { memberId: member.memberId, groupInstanceId: 'i' }).response
  t.is(sendAs(c, rejoined), 'NONE')
  t.is(sendAs(c, member), 'ILLEGAL_GENERATION')
})

test('only version 6 tells of a stale member epoch, or of a missing group', (t) => {
  const c = new Coordinator()
  const old = ask.enter(c, 'a')
  c.growTopic('orders', 1)
  ask.beat(c, old)
  const both = (member, options) =>
    [5, 6].map((version) =>
      sendAs(c, member, { version, topicId: c.topicId('orders'), ...options }),
    )
  const stale = ['ILLEGAL_GENERATION', 'STALE_MEMBER_EPOCH']
  t.deepEqual(both(old), ['NONE', 'NONE'])
  t.deepEqual(both(OUTSIDER), ['NONE', 'NONE'])
  t.deepEqual(both(old, { partitions: [3] }), stale)
  t.deepEqual(both({ ...old, memberEpoch: 99 }), stale)
  t.deepEqual(both(old, { groupId: 'none' }), ['ILLEGAL_GENERATION', 'GROUP_ID_NOT_FOUND'])
})

test('offsets that do not fit into one batch are refused together', (t) => {
  const c = new Coordinator({ maxBatchBytes: 1000 })
  const errors = send(c, P, 1, { partitions: [0, 1], metadata: 'x'.repeat(600) })
  t.deepEqual(errors, Array(2).fill('INVALID_COMMIT_OFFSET_SIZE'))
  t.deepEqual(c.log, [])
})

test('pending offsets never expire, and keep their group and the offsets they may replace', (t) => {
  const c = new Coordinator()
  ask.commit(c, OUTSIDER, { partitions: [0, 2], offset: 3 })
  send(c, P, 7, { partitions: [0, 1] })
  send(c, P, 7, { groupId: 'new' })
  c.advance(2 * DAY_MS)
  t.deepEqual(ask.offsetsOf(c), { 'orders-0': 3 })
  t.deepEqual(stable(c), [UNSTABLE, UNSTABLE, -1])
  t.is(ask.list(c).length, 2)
  ask.endTransaction(c, P, false)
  c.advance(DAY_MS)
  t.deepEqual(ask.list(c), [])
})

test('a commit does not bring back what was deleted with its group or its topic', (t) => {
  const deletions = [
    (c) => c.call('deleteGroup', 'g', { version: 2 }),
    (c) => c.deleteTopic('orders'),
    (c) => {
      c.unload()
      c.deleteTopic('orders')
      c.createTopic('orders', 3)
      c.restart()
    },
  ]
  for (const remove of deletions) {
    const c = new Coordinator()
    ask.commit(c, OUTSIDER)
    send(c, P, 7, { partitions: [0, 1] })
    remove(c)
    t.is(c.log.filter(({ value }) => value === null).length, remove === deletions[0] ? 3 : 2)
    t.deepEqual(stable(c), [-1, -1, -1])
    ask.endTransaction(c, P, true)
    t.deepEqual(ask.offsetsOf(c), {})
  }
})

test('pending offsets outlast a change of their group’s protocol', (t) => {
  const c = new Coordinator()
  const member = ask.enter(c, 'a')
  sendAs(c, member, { offset: 7 })
  ask.beat(c, { ...member, memberEpoch: -1 })
  ask.stableGroup(c, [{}])
  ask.endTransaction(c, P, true)
  t.is(stable(c)[0], 7)
})
