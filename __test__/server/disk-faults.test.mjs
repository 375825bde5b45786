import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import test from 'ava'
import { startTestBroker } from '../support/broker.mjs'
import { batchOf, fetch, listOffset, produce, readAll, valuesOf } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

const durable = { t: { config: { 'flush.messages': '1' } } }
const fromProducer = (value, baseSequence) =>
  batchOf([value], { producerId: 7n, producerEpoch: 0, baseSequence })

test('a full disk gives a storage error, loses nothing, and passes', async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {} }, faultyDisk: true })
  const client = await broker.connect()
  await produce(client, 't', fromProducer('kept', 0))
  broker.setDiskFaults({ freeBytes: 30 })
  const refused = fromProducer('retried', 1)
  t.like(await produce(client, 't', refused), { error: 'KAFKA_STORAGE_ERROR', baseOffset: -1 })
  t.is((await produce(client, 't', refused, { version: 3 })).error, 'NOT_LEADER_OR_FOLLOWER')
  t.deepEqual(await readAll(client, 't'), ['kept'])
  t.regex(broker.logs.find(({ level }) => level === 'error').cause, /space/i)

  broker.setDiskFaults({})
  t.like(await produce(client, 't', refused), { error: 'NONE', baseOffset: 1 })
  await broker.restart()
  t.deepEqual(await readAll(await broker.connect(), 't'), ['kept', 'retried'])
})

test('with flush.messages=1 a record is neither acknowledged nor read before it is synced', async (t) => {
  const broker = await startTestBroker(t, { topics: durable, faultyDisk: true })
  const [producer, retrier, consumer] = await Promise.all([1, 2, 3].map(() => broker.connect()))
  await produce(producer, 't', fromProducer('first', 0))
  // The sync lasts until the fault is lifted, or the test has failed.
  broker.setDiskFaults({ syncDelayMs: 120_000 })
  const answers = [produce(producer, 't', fromProducer('second', 1), { acks: 1 })]
  const logEnd = async () => (await listOffset(consumer, 't', -1, { replicaId: -2 })).offset
  await until(async () => (await logEnd()) === 2)
  answers.push(produce(retrier, 't', fromProducer('second', 1)))
  await until(() => broker.stats().requestsInProgress === 2)

  const early = await fetch(consumer, 't', 0)
  t.deepEqual([valuesOf(early), early.highWatermark], [['first'], 1])
  t.is((await listOffset(consumer, 't', -1)).offset, 1)
  t.like(broker.stats(), { requestsInProgress: 2, heldRequestBytes: 0 })
  broker.setDiskFaults({})
  for (const answer of answers) t.like(await answer, { error: 'NONE', baseOffset: 1 })
  t.deepEqual(await readAll(consumer, 't'), ['first', 'second'])
})

test('one sync serves every request that waits for it', async (t) => {
  const broker = await startTestBroker(t, { topics: durable, faultyDisk: true })
  const client = await broker.connect()
  await produce(client, 't', batchOf(['first']))
  broker.setDiskFaults({ syncDelayMs: 300 })
  const answers = Array.from({ length: 30 }, () => produce(client, 't', batchOf(['a'])))
  const watermarks = new Set()
  const observer = await broker.connect()
  await until(async () => watermarks.add((await listOffset(observer, 't', -1)).offset).has(31))
  await Promise.all(answers)
  broker.setDiskFaults({})
  t.true(watermarks.size <= 5, `the high watermark stood at ${[...watermarks].join()}`)
})

test('a sync that outlasts the timeout is reported as an unknown outcome', async (t) => {
  const broker = await startTestBroker(t, { topics: durable, faultyDisk: true })
  const client = await broker.connect()
  await produce(client, 't', batchOf(['first']))
  broker.setDiskFaults({ syncDelayMs: 120_000 })
  const answer = await produce(client, 't', batchOf(['slow']), { timeoutMs: 1 })
  broker.setDiskFaults({})
  t.like(answer, { error: 'REQUEST_TIMED_OUT', baseOffset: -1 })
})

test('a failed sync acknowledges nothing, stops the broker and leaves the folder unclean', async (t) => {
  const broker = await startTestBroker(t, { topics: durable, faultyDisk: true })
  const client = await broker.connect()
  await produce(client, 't', batchOf(['kept']))
  broker.setDiskFaults({ failSyncs: true })
  await t.throwsAsync(produce(client, 't', batchOf(['doubtful'])), {
    name: 'ConnectionClosedError',
  })
  t.regex((await broker.server.failure).message, /data folder is offline.*check the disk/)
  await broker.restart()
  t.is(broker.server.engine.control.cleanShutdownEpoch(), null)
  t.is((await readAll(await broker.connect(), 't'))[0], 'kept')
})

test('flush.ms syncs a record when its time has come, and not before it is acknowledged', async (t) => {
  const topics = { t: { config: { 'flush.ms': '3600000' } } }
  const broker = await startTestBroker(t, { topics, faultyDisk: true })
  const client = await broker.connect()
  await produce(client, 't', batchOf(['first']))
  // A sync shows by failing.
  broker.setDiskFaults({ failSyncs: true })
  t.is((await produce(client, 't', batchOf(['second']))).error, 'NONE')
  broker.server.advanceTimers(3_600_000)
  t.regex((await broker.server.failure).message, /offline/)
})

test('damage to synced records stops their partition and no other', async (t) => {
  const broker = await startTestBroker(t, { topics: { damaged: {}, whole: {} } })
  let client = await broker.connect()
  for (const topic of ['damaged', 'damaged', 'whole'])
    await produce(client, topic, batchOf(['value']))
  await broker.stop()
  const segment = join(broker.dataDir, 'damaged-0', '00000000000000000000.log')
  const bytes = await readFile(segment)
  bytes[bytes.indexOf('value')] ^= 1
  await writeFile(segment, bytes)

  await broker.start()
  client = await broker.connect()
  t.is((await fetch(client, 'damaged', 0)).error, 'KAFKA_STORAGE_ERROR')
  t.is((await fetch(client, 'damaged', 0, { version: 5 })).error, 'NOT_LEADER_OR_FOLLOWER')
  t.is((await produce(client, 'damaged', batchOf(['more']))).error, 'KAFKA_STORAGE_ERROR')
  t.true(broker.logs.some(({ cause }) => cause?.includes(segment)))
  t.deepEqual(await readAll(client, 'whole'), ['value'])
  await t.throwsAsync(broker.stop(), { message: /damaged/ })
  t.deepEqual(await readFile(segment), bytes)
})
