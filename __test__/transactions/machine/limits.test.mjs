import test from 'ava'

import {
  MAX_ID_BYTES,
  MAX_PARKED_REQUESTS,
  MAX_SHARD_PARTITIONS,
  MIN_IDLE_BEFORE_EVICTION_MS,
  TOPIC_WEIGHT,
} from '#dist/transactions/limits.js'
import { bytesOfId } from '#dist/transactions/shard-state.js'

import { Coordinator, LAST_EPOCH, TIMEOUT_MS } from './coordinator.mjs'

const upTo = (length) => Array.from({ length }, (_, index) => index)
const longId = (index) => String(index).padEnd(MAX_ID_BYTES, 'x')

test("an id must fit into a record's key", (t) => {
  const c = new Coordinator()
  t.is(c.init({ transactionalId: longId(0) }).error, 'NONE')
  t.is(c.init({ transactionalId: 'é'.repeat(16_384) }).error, 'INVALID_REQUEST')
  t.regex(c.notes.at(-1), /^.{0,300}has over 32767 bytes/)
  c.failOver()
})

test('a full shard serves its producers, and takes a new id only in place of one long idle', (t) => {
  const c = new Coordinator()
  const count = Math.floor((8 * 2 ** 20) / bytesOfId(longId(0)))
  const [first] = upTo(count).map((index) => c.producer(longId(index)))
  c.advance(MIN_IDLE_BEFORE_EVICTION_MS - 1)
  t.is(c.init({ transactionalId: longId(count) }).error, 'COORDINATOR_NOT_AVAILABLE')
  t.regex(c.notes.at(-1), /no room/)
  t.is(c.add(first).error, 'NONE')
  c.advance(1)
  t.is(c.init({ transactionalId: longId(count) }).error, 'NONE')
  t.deepEqual(
    upTo(3).map((index) => c.status(longId(index))),
    ['Ongoing', undefined, 'Empty'],
  )
})

test('a transaction grows only while the record of its end will fit into a batch', (t) => {
  const c = new Coordinator({ maxBatchBytes: 400 })
  const producer = c.producerAt(LAST_EPOCH)
  let count = 0
  while (c.add(producer, { t: [count] }).error === 'NONE') count++
  t.is(c.add(producer, { t: [count] }).error, 'UNKNOWN_SERVER_ERROR')
  t.regex(c.notes.at(-1), /Raise max\.message\.bytes/)
  t.is(c.commit(producer, 5).error, 'NONE')
  t.deepEqual(c.writeMarkers()[0].topics, [{ name: 't', partitions: upTo(count) }])
})

test('a transaction that outgrew a lowered limit on batches times out once it is raised', (t) => {
  const c = new Coordinator()
  c.add(c.producer(), { t: upTo(100) })
  c.maxBatchBytes = 400
  c.wallMs -= 1
  c.failOver()
  c.advance(TIMEOUT_MS)
  t.is(c.status(), 'Ongoing')
  t.regex(c.notes.at(-1), /Raise max\.message\.bytes/)
  t.is(c.init({ transactionalId: 'other' }).error, 'NONE')
  c.shard.maxBatchBytes = 1000
  c.advance(1000)
  t.is(c.status(), 'PrepareAbort')
})

test('the partitions of all open transactions are bounded, until some end', (t) => {
  const c = new Coordinator()
  const [last, ...others] = upTo(5).map((index) => c.producer(`id${index}`))
  const topics = { t: upTo(MAX_SHARD_PARTITIONS / 4 - TOPIC_WEIGHT) }
  for (const producer of others) t.is(c.add(producer, topics).error, 'NONE')
  t.is(c.add(last).error, 'COORDINATOR_NOT_AVAILABLE')
  c.abort(others[0], 4)
  c.writeMarkers()
  t.is(c.add(last).error, 'NONE')
})

test('beyond the limit of waiting requests, one is refused at once', (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  for (let round = 0; round < 2; round++) {
    c.add(producer)
    c.commit(producer, 4)
    const answers = upTo(MAX_PARKED_REQUESTS).map(() => c.add(producer))
    t.is(c.add(producer).error, 'CONCURRENT_TRANSACTIONS')
    c.writeMarkers()
    t.true(answers.every(({ error }) => error === 'NONE'))
  }
})
