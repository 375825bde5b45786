import test from 'ava'

import { MAX_BROKER_PARK_MS, MAX_CLIENT_PARK_MS } from '#dist/transactions/limits.js'

import { Coordinator, later } from './coordinator.mjs'

test('the first addition begins a transaction, and only new partitions are stored', (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  c.advance(10)
  const transactionStartTimeMs = c.wallMs
  t.is(c.add(producer, { a: [0, 1, 1] }).error, 'NONE')
  c.advance(10)
  t.is(c.add(producer, { a: [1, 2], b: [0] }).error, 'NONE')
  t.is(c.call('addOffsets', 3, producer, 7).error, 'NONE')
  const recordCount = c.log.length
  t.is(c.add(producer, { a: [2], b: [0], c: [] }).error, 'NONE')
  t.is(c.log.length, recordCount)
  c.failOver()
  t.like(c.describe(), { transactionState: 'Ongoing', transactionStartTimeMs })
  t.deepEqual(c.describe().topics, [
    { topic: 'a', partitions: [0, 1, 2] },
    { topic: 'b', partitions: [0] },
    { topic: '__consumer_offsets', partitions: [7] },
  ])
})

test('only the current producer of a known id may add, verify or end', (t) => {
  const c = new Coordinator()
  c.producer()
  const producer = c.producer()
  c.add(producer)
  const cases = [
    [{ ...producer, transactionalId: '' }, 'INVALID_REQUEST'],
    [{ ...producer, transactionalId: 'unknown' }, 'INVALID_PRODUCER_ID_MAPPING'],
    [{ ...producer, producerId: 7n }, 'INVALID_PRODUCER_ID_MAPPING'],
    [later(producer, -1), 'PRODUCER_FENCED'],
    [later(producer), 'PRODUCER_FENCED'],
  ]
  for (const [other, error] of cases) {
    const answers = [c.add(other), c.verify(other), c.commit(other, 4), c.abort(other, 5)]
    for (const answer of answers) t.is(answer.error, error)
  }
  t.is(c.status(), 'Ongoing')
})

test('a verification names the partitions outside the transaction, and adds none', (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  t.deepEqual(c.verify(producer, { a: [0] }).missing, [{ name: 'a', partitions: [0] }])
  t.is(c.status(), 'Empty')
  c.add(producer, { a: [0], b: [0] })
  t.deepEqual(c.verify(producer, { a: [0, 1], b: [0], c: [0] }).missing, [
    { name: 'a', partitions: [1] },
    { name: 'c', partitions: [0] },
  ])
})

test("a write that comes after its transaction's end is not verified", (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  const missing = [{ name: 't', partitions: [0] }]
  c.add(producer)
  c.abort(producer, 4)
  t.deepEqual(c.verify(producer).missing, missing)
  c.writeMarkers()
  t.deepEqual(c.verify(producer).missing, missing)
})

test("the next transaction waits for the last one's markers, and has none of its partitions", (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  c.add(producer, { a: [0] })
  c.commit(producer, 5)
  const answers = ['b', 'c'].map((name) => c.add(later(producer), { [name]: [0] }, { version: 5 }))
  t.deepEqual(answers, [{}, {}])
  t.is(c.add(producer).error, 'PRODUCER_FENCED')
  c.writeMarkers()
  t.like(answers, [{ error: 'NONE' }, { error: 'NONE' }])
  c.advance(MAX_CLIENT_PARK_MS)
  t.deepEqual(
    c.describe().topics.map(({ topic }) => topic),
    ['b', 'c'],
  )
})

test('a request that waits too long for markers is refused, and has no effect later', (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  c.add(producer)
  c.commit(producer, 4)
  const ofBroker = c.add(producer, { t: [0] }, { version: 5 })
  const ofClients = [c.add(producer), c.call('addOffsets', 3, producer, 0), c.init()]
  c.advance(MAX_BROKER_PARK_MS)
  t.is(ofBroker.error, 'CONCURRENT_TRANSACTIONS')
  t.deepEqual(ofClients, [{}, {}, {}])
  c.advance(MAX_CLIENT_PARK_MS - MAX_BROKER_PARK_MS)
  for (const { error } of ofClients) t.is(error, 'CONCURRENT_TRANSACTIONS')
  c.writeMarkers()
  t.like(c.describe(), { transactionState: 'CompleteCommit', producerEpoch: 0 })
})

test('a waiting request is judged by the state that it finds when its turn comes', (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  c.add(producer)
  c.commit(producer, 4)
  const answers = [c.init(), c.add(producer)]
  c.writeMarkers()
  t.like(answers, [{ error: 'NONE' }, { error: 'PRODUCER_FENCED' }])
})
