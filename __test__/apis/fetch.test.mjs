import test from 'ava'
import { errorName } from '#dist/protocol/errors.js'
import { FetchApi } from '#dist/protocol/generated/apis.js'
import { randomUuid } from '#dist/protocol/uuid.js'
import { buildBatch } from '../support/batches.mjs'
import { startTestBroker } from '../support/broker.mjs'
import {
  batchOf,
  fetch,
  listOffset,
  MIB,
  produce,
  readAll,
  valuesOf,
} from '../support/requests.mjs'
import { READ_COMMITTED, transactionalProducer } from '../support/transactions.mjs'
import { until } from '../support/until.mjs'

const HOUR_MS = 3_600_000

async function start(t, topic = {}) {
  const broker = await startTestBroker(t, { topics: { t: topic } })
  const parked = () => until(() => broker.stats().requestsInProgress === 1)
  return { broker, parked, client: await broker.connect(), producer: await broker.connect() }
}

test('a new partition ends at 0, and the high watermark is the next offset', async (t) => {
  const { client } = await start(t)
  t.like(await fetch(client, 't', 0), { error: 'NONE', highWatermark: 0, logStartOffset: 0 })
  await produce(client, 't', batchOf(['a', 'b', 'c']))
  t.like(await fetch(client, 't', 3), { error: 'NONE', highWatermark: 3, lastStableOffset: 3 })
})

test('an offset inside a batch gets that whole batch', async (t) => {
  const { client } = await start(t)
  for (const values of [['a'], ['b', 'c', 'd']]) await produce(client, 't', batchOf(values))
  t.deepEqual(valuesOf(await fetch(client, 't', 2)), ['b', 'c', 'd'])
})

test('errors come at once, with empty records and never null', async (t) => {
  const { client } = await start(t)
  const waiting = { maxWaitMs: HOUR_MS }
  const answers = [
    await fetch(client, 't', 1, waiting),
    await fetch(client, 't', -1, waiting),
    await fetch(client, 'missing', 0, waiting),
    await fetch(client, 't', 0, { ...waiting, currentLeaderEpoch: 1 }),
    await fetch(client, 't', 0, { ...waiting, replicaId: 2 }),
  ]
  t.deepEqual(
    answers.map(({ error }) => error),
    [
      'OFFSET_OUT_OF_RANGE',
      'OFFSET_OUT_OF_RANGE',
      'UNKNOWN_TOPIC_OR_PARTITION',
      'UNKNOWN_LEADER_EPOCH',
      'NOT_LEADER_OR_FOLLOWER',
    ],
  )
  for (const answer of answers) t.like(answer, { records: Buffer.alloc(0), highWatermark: -1 })
  const topics = [{ topicId: randomUuid(), partitions: [{}] }]
  const { responses } = await client.send(FetchApi, 17, { topics })
  t.is(errorName(responses[0].partitions[0].errorCode), 'UNKNOWN_TOPIC_ID')
})

test('a limit of one byte still reads a long log to its end, across segments and a restart', async (t) => {
  const { broker, client } = await start(t, { config: { 'segment.bytes': String(MIB) } })
  const values = Array.from({ length: 300 }, (_, index) => String(index).padEnd(10_000))
  await Promise.all(values.map((value) => produce(client, 't', batchOf([value]))))
  const limits = { maxBytes: 1, partitionMaxBytes: 1 }
  t.deepEqual(await readAll(client, 't', limits), values)
  await broker.restart()
  t.deepEqual(await readAll(await broker.connect(), 't', limits), values)
})

test('only the first partition with data may exceed the limits', async (t) => {
  const { client } = await start(t, { partitions: 3 })
  for (const partition of [1, 2])
    await produce(client, 't', batchOf(['x'.repeat(500)]), { partition })
  for (const [maxBytes, partitionMaxBytes] of [
    [100, MIB],
    [MIB, 100],
    [900, MIB],
  ]) {
    const partitions = [0, 1, 2].map((partition) => ({ partition, partitionMaxBytes }))
    const { responses } = await client.send(FetchApi, 12, {
      maxBytes,
      topics: [{ topic: 't', partitions }],
    })
    t.deepEqual(
      responses[0].partitions.map((partition) => valuesOf(partition).length),
      [0, 1, 0],
    )
  }
})

test('a fetch waits until it has minBytes, and pins no file meanwhile', async (t) => {
  const { broker, parked, client, producer } = await start(t)
  const fetched = fetch(client, 't', 0, { maxWaitMs: HOUR_MS, minBytes: 1000 })
  await parked()
  await produce(producer, 't', batchOf(['short']))
  t.like(broker.stats(), { requestsInProgress: 1, heldRanges: 0 })
  await produce(producer, 't', batchOf(['x'.repeat(1000)]))
  t.is(valuesOf(await fetched).length, 2)
})

test('when its time is up, a fetch returns what there is', async (t) => {
  const { broker, parked, client, producer } = await start(t)
  await produce(producer, 't', batchOf(['short']))
  const fetched = fetch(client, 't', 0, { maxWaitMs: HOUR_MS, minBytes: 1000 })
  await parked()
  broker.server.advanceTimers(HOUR_MS)
  t.deepEqual(valuesOf(await fetched), ['short'])
})

test('the end of an older segment is returned at once, however few its bytes', async (t) => {
  const { client } = await start(t, { config: { 'segment.ms': '1000' } })
  for (const [value, timestamp] of [
    ['old', 0],
    ['new', 5000],
  ]) {
    await produce(client, 't', buildBatch({ records: [{ value, timestamp }] }))
  }
  t.deepEqual(valuesOf(await fetch(client, 't', 0, { maxWaitMs: HOUR_MS, minBytes: MIB })), ['old'])
})

test('a parked read_committed fetch is told of an abort whose marker is segments away', async (t) => {
  const { broker, parked, client, producer } = await start(t, { config: { 'segment.ms': '1000' } })
  const writer = await transactionalProducer(producer, 'id')
  const write = (timestamp) =>
    writer.send('t', ['a'], { batch: { records: [{ value: 'a', timestamp }] } })
  await write(0)
  const fetched = fetch(client, 't', 0, { ...READ_COMMITTED, maxWaitMs: HOUR_MS })
  await parked()
  for (const timestamp of [5000, 10_000]) await write(timestamp)
  t.is(broker.stats().requestsInProgress, 1)
  t.like(await listOffset(producer, 't', 0, READ_COMMITTED), { error: 'NONE', offset: -1 })
  t.is(await writer.abort(), 'NONE')

  const abortedTransactions = [{ producerId: writer.producerId, firstOffset: 0 }]
  const answer = await fetched
  t.deepEqual(valuesOf(answer), ['a'])
  t.like(answer, { lastStableOffset: 4, abortedTransactions })
  for (const offset of [1, 2]) {
    t.like(await fetch(client, 't', offset, READ_COMMITTED), { abortedTransactions })
  }
  t.is((await fetch(client, 't', 0)).abortedTransactions, null)
})

test('a client whose last batch is not in the log is told where the logs part', async (t) => {
  const { broker, client } = await start(t)
  await produce(client, 't', batchOf(['a', 'b']))
  await broker.restart()
  const again = await broker.connect()
  await produce(again, 't', batchOf(['c', 'd']))
  const diverged = await fetch(again, 't', 3, { lastFetchedEpoch: 0, maxWaitMs: HOUR_MS })
  t.like(diverged, { error: 'NONE', divergingEpoch: { epoch: 0, endOffset: 2 } })
  t.deepEqual(valuesOf(diverged), [])
  t.deepEqual(valuesOf(await fetch(again, 't', 2, { lastFetchedEpoch: 0 })), ['c', 'd'])
  t.is((await fetch(again, 't', 0, { currentLeaderEpoch: 0 })).error, 'FENCED_LEADER_EPOCH')
})
