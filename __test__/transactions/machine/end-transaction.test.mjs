import test from 'ava'

import { Coordinator, granted, LAST_EPOCH, later } from './coordinator.mjs'

const FENCED = 'PRODUCER_FENCED'
const INVALID = 'INVALID_TXN_STATE'

/** A coordinator whose producer has brought its transaction to `status`, at epoch 1. */
function reach(status, version) {
  const c = new Coordinator()
  const first = c.producer()
  const isBumped = version === 5 && status !== 'Empty' && status !== 'Ongoing'
  const producer = isBumped ? first : c.producer()
  if (status !== 'Empty') c.add(producer)
  if (status.endsWith('Commit')) c.commit(producer, version)
  if (status.endsWith('Abort')) c.abort(producer, version)
  if (status.startsWith('Complete')) c.writeMarkers()
  c.failOver()
  return { c, previous: first, current: later(first) }
}

/** The answers to an abort and a commit with the previous epoch, then with the current one. */
const ANSWERS = {
  4: {
    Empty: [FENCED, FENCED, INVALID, INVALID],
    Ongoing: [FENCED, FENCED, 'NONE', 'NONE'],
    PrepareCommit: [FENCED, FENCED, INVALID, 'NONE'],
    PrepareAbort: [FENCED, FENCED, 'NONE', INVALID],
    CompleteCommit: [FENCED, FENCED, INVALID, 'NONE'],
    CompleteAbort: [FENCED, FENCED, 'NONE', INVALID],
  },
  5: {
    Empty: [FENCED, FENCED, 'bump', INVALID],
    Ongoing: [FENCED, FENCED, 'bump', 'bump'],
    PrepareCommit: [INVALID, 'NONE', 'bump', INVALID],
    PrepareAbort: ['NONE', FENCED, 'bump', INVALID],
    CompleteCommit: [INVALID, 'NONE', 'bump', INVALID],
    CompleteAbort: ['NONE', FENCED, 'bump', INVALID],
  },
}

for (const version of [4, 5]) {
  test(`EndTxn v${version} tells a retry from a mistake in every state`, (t) => {
    for (const [status, expected] of Object.entries(ANSWERS[version])) {
      const answers = ['previous', 'current'].flatMap((who) =>
        ['abort', 'commit'].map((end) => {
          const { c, ...producers } = reach(status, version)
          const answer = c[end](producers[who], version)
          c.writeMarkers()
          return answer.producerEpoch === 2 ? 'bump' : answer.error
        }),
      )
      t.deepEqual(answers, expected, status)
    }
  })

  test(`EndTxn v${version} is answered before its markers, which a new coordinator sends too`, (t) => {
    const c = new Coordinator()
    const producer = c.producer()
    c.add(producer, { a: [0, 1], b: [2] })
    t.is(c.commit(producer, version).error, 'NONE')
    const order = {
      ...(version === 5 ? later(producer) : producer),
      isCommit: true,
      transactionVersion: version === 5 ? 2 : 0,
      topics: [
        { name: 'a', partitions: [0, 1] },
        { name: 'b', partitions: [2] },
      ],
    }
    t.is(c.commit(producer, version).error, 'NONE')
    t.deepEqual(c.orders, [order])
    c.failOver()
    t.is(c.status(), 'PrepareCommit')
    t.deepEqual(c.writeMarkers(), [order])
    c.failOver()
    t.deepEqual([c.status(), c.describe().topics, c.orders], ['CompleteCommit', [], []])
  })
}

test("a repeated report of one transaction's markers does not complete the next", (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  c.add(producer)
  c.commit(producer, 4)
  const [order] = c.writeMarkers()
  c.add(producer)
  c.commit(producer, 4)
  c.apply(c.shard.onMarkersWritten(order, c.now))
  t.is(c.status(), 'PrepareCommit')
})

test('a delayed EndTxn cannot end the next transaction of the second generation', (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  c.add(producer)
  c.commit(producer, 5)
  c.writeMarkers()
  c.add(later(producer))
  t.is(c.commit(producer, 5).error, FENCED)
  t.is(c.status(), 'Ongoing')
})

test("a successor's commit does not pass for that of the instance it fenced", (t) => {
  const c = new Coordinator()
  const old = c.producer()
  const successor = c.producer()
  c.add(successor)
  c.commit(successor, 4)
  c.writeMarkers()
  t.is(c.commit(old, 5).error, FENCED)
})

test('an abort of nothing needs no markers, and fences a write that is still on its way', (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  t.like(c.abort(producer, 5), granted(later(producer)))
  t.deepEqual([c.status(), c.orders], ['CompleteAbort', []])
  t.is(c.describe().transactionStartTimeMs, c.wallMs)
  t.is(c.add(producer, { t: [0] }, { version: 5 }).error, FENCED)
})

test('an end at the last epoch marks with the old id, and gives the producer a new one', (t) => {
  const c = new Coordinator()
  const producer = c.producerAt(LAST_EPOCH)
  const renewed = { transactionalId: 'id', producerId: 101n, producerEpoch: 0 }
  c.add(producer)
  c.hasProducerIds = false
  t.is(c.commit(producer, 5).error, 'COORDINATOR_LOAD_IN_PROGRESS')
  t.is(c.status(), 'Ongoing')
  c.hasProducerIds = true
  t.like(c.commit(producer, 5), granted(renewed))
  c.failOver()
  t.like(c.commit(producer, 5), granted(renewed))
  t.like(c.writeMarkers(), [{ producerId: 100n, producerEpoch: 32_767 }])
  c.failOver()
  t.like(c.commit(producer, 5), granted(renewed))
  t.is(c.abort(producer, 5).error, INVALID)
  t.is(c.add(renewed).error, 'NONE')
  t.is(c.add(producer).error, 'INVALID_PRODUCER_ID_MAPPING')
})

test('a new producer id may be used before the markers of the old one are written', (t) => {
  const c = new Coordinator()
  const producer = c.producerAt(LAST_EPOCH)
  c.add(producer)
  const { producerId, producerEpoch } = c.abort(producer, 5)
  const answer = c.add({ ...producer, producerId, producerEpoch })
  c.writeMarkers()
  t.is(answer.error, 'NONE')
})
