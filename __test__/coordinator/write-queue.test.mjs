import { setImmediate } from 'node:timers/promises'
import test from 'ava'

import { WriteQueue } from '#dist/coordinator/write-queue.js'

/** A queue over a log whose appends the test commits by hand. Records and replies are letters. */
function setUp() {
  const appends = []
  const sent = []
  const failures = []
  const committed = (records) =>
    new Promise((resolve, reject) => appends.push({ records: records.join(''), resolve, reject }))
  const queue = new WriteQueue(
    { maxBatchBytes: 61 + 400, write: async (records) => records, committed },
    () => {},
    (error, replies) => failures.push([error.message, replies.map(({ response }) => response)]),
  )
  const token = { send: (response) => sent.push(response) }
  const add = (sets, response) =>
    queue.add(
      sets.map((set) => ({ records: set.split(''), bytes: set.length * 100 })),
      [{ token, response }],
    )
  const commit = (index) => {
    appends[index].resolve()
    return setImmediate()
  }
  return {
    queue,
    add,
    commit,
    appends,
    sent,
    failures,
    batches: () => appends.map(({ records }) => records),
  }
}

test('what arrives during a write shares the next batch', async (t) => {
  const { add, commit, batches, sent } = setUp()
  add(['a'], 'A')
  add(['b'], 'B')
  await setImmediate()
  add(['c'], 'C')
  await setImmediate()
  add(['d'], 'D')
  t.deepEqual([batches(), sent], [['ab'], []])
  await commit(0)
  t.deepEqual(
    [batches(), sent],
    [
      ['ab', 'cd'],
      ['A', 'B'],
    ],
  )
})

test('a set is never split, and a reply waits for the last set of its operation', async (t) => {
  const { add, commit, batches, sent } = setUp()
  add(['abc', 'de', 'fg', 'h'], 'A')
  await setImmediate()
  await commit(0)
  await commit(1)
  t.deepEqual([batches(), sent], [['abc', 'defg', 'h'], []])
  await commit(2)
  t.deepEqual(sent, ['A'])
})

test('a read waits for the writes before it, and for no later one', async (t) => {
  const { add, commit, sent } = setUp()
  add([], 'idle')
  add(['a'], 'A')
  await setImmediate()
  add([], 'read')
  add(['b'], 'B')
  t.deepEqual(sent, ['idle'])
  await commit(0)
  t.deepEqual(sent, ['idle', 'A', 'read'])
})

test('nothing is written or sent after a failed write', async (t) => {
  const { add, appends, batches, sent, failures } = setUp()
  add(['a'], 'A')
  await setImmediate()
  add(['b'], 'B')
  appends[0].reject(new Error('full'))
  await setImmediate()
  add(['c'], 'C')
  await setImmediate()
  t.deepEqual([batches(), sent, failures], [['a'], [], [['full', ['A']]]])
})

test('it is full at 64 MiB, until that is written', async (t) => {
  const { queue, commit } = setUp()
  queue.add([{ records: ['a'], bytes: 64 * 1024 * 1024 }], [])
  t.true(queue.isFull)
  await setImmediate()
  await commit(0)
  t.false(queue.isFull)
})
