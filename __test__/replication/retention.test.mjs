import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import test from 'ava'
import { errorName } from '#dist/protocol/errors.js'
import { DeleteRecordsApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { batchOf, fetch, listOffset, MIB, produce, valuesOf } from '../support/requests.mjs'
import { until, untilEqual } from '../support/until.mjs'

const CHECK_INTERVAL_MS = 300_000
const HOUR_MS = 3_600_000
const large = (text) => batchOf([text.padEnd(600_000)])

async function start(t, config, options) {
  const topics = { t: { config: { 'segment.bytes': String(MIB), ...config } } }
  const settings = { 'connections.max.idle.ms': 1000 * HOUR_MS }
  const broker = await startTestBroker(t, { topics, config: settings, ...options })
  const client = await broker.connect()
  const startsAt = (offset) =>
    until(async () => {
      broker.server.advanceTimers(CHECK_INTERVAL_MS)
      return (await listOffset(client, 't', -2)).offset === offset
    })
  const segments = async () =>
    (await readdir(join(broker.dataDir, 't-0')))
      .filter((name) => name.endsWith('.log'))
      .map((name) => parseInt(name, 10))
  return { broker, client, startsAt, segments }
}

async function deleteRecords(client, offset) {
  const topics = [{ name: 't', partitions: [{ offset }] }]
  const [answer] = (await client.send(DeleteRecordsApi, 2, { topics })).topics[0].partitions
  return [errorName(answer.errorCode), answer.lowWatermark]
}

test("unread data expires by time, an idle topic's active segment included", async (t) => {
  const { broker, client, startsAt, segments } = await start(t, { 'retention.ms': String(HOUR_MS) })
  for (const batch of [large('a'), large('b'), batchOf(['c'])]) await produce(client, 't', batch)
  broker.server.advanceTimers(HOUR_MS)
  await startsAt(3)
  t.deepEqual(await segments(), [3])
  t.is((await fetch(client, 't', 2)).error, 'OFFSET_OUT_OF_RANGE')
  t.like(await fetch(client, 't', 3), { error: 'NONE', logStartOffset: 3, highWatermark: 3 })

  await broker.restart()
  t.like(await produce(await broker.connect(), 't', batchOf(['d'])), {
    baseOffset: 3,
    logStartOffset: 3,
  })
})

test('unread data expires by size, in whole segments and never below the limit', async (t) => {
  const config = { 'retention.bytes': '1500000', 'retention.ms': '-1' }
  const { client, startsAt, segments } = await start(t, config)
  for (const text of 'abcdef') await produce(client, 't', large(text))
  await startsAt(3)
  t.deepEqual(await segments(), [3, 4, 5])
  t.is((await fetch(client, 't', 2)).error, 'OFFSET_OUT_OF_RANGE')
  t.is(valuesOf(await fetch(client, 't', 3))[0].trim(), 'd')
})

test('the first check comes soon after the start', async (t) => {
  const { broker, client } = await start(t, { 'retention.ms': '1' })
  await produce(client, 't', batchOf(['a']))
  broker.server.advanceTimers(30_000)
  await untilEqual(t, async () => (await listOffset(client, 't', -2)).offset, 1)
})

test('a producer is still known after its records have expired', async (t) => {
  const { client, startsAt } = await start(t, { 'retention.ms': '1' })
  const batch = batchOf(['a'], { producerId: 1n, producerEpoch: 0, baseSequence: 0 })
  await produce(client, 't', batch)
  await startsAt(1)
  t.like(await produce(client, 't', batch), { error: 'NONE', baseOffset: 0 })
})

test('deleting a segment under a stalled reader is harmless', async (t) => {
  const config = { 'segment.bytes': String(40 * MIB), 'retention.ms': '1' }
  const { broker, client, startsAt, segments } = await start(t, config)
  const texts = Array.from({ length: 50 }, (_, index) => String(index))
  for (const text of texts) await produce(client, 't', large(text))
  const reader = await broker.connect()
  reader.socket.pause()
  const fetched = fetch(reader, 't', 0, { partitionMaxBytes: 40 * MIB })
  await until(() => broker.server.metrics().LocalTimeMs.Fetch?.count === 1)
  await startsAt(50)
  t.deepEqual(await segments(), [50])
  t.is(broker.server.metrics().TotalTimeMs.Fetch.count, 0, 'the answer is still being sent')
  reader.socket.resume()
  t.deepEqual(
    valuesOf(await fetched).map((value) => value.trim()),
    texts,
  )
})

test('DeleteRecords moves the start at once and for good, and retention frees the space', async (t) => {
  const { broker, client, segments } = await start(t, { 'retention.ms': '-1' })
  for (const batch of [large('a'), large('b'), batchOf(['c', 'd'])])
    await produce(client, 't', batch)
  t.deepEqual(await deleteRecords(client, 5), ['OFFSET_OUT_OF_RANGE', -1])
  t.deepEqual(await deleteRecords(client, 3), ['NONE', 3])
  t.deepEqual(await deleteRecords(client, 1), ['NONE', 3])
  t.is((await fetch(client, 't', 2)).error, 'OFFSET_OUT_OF_RANGE')

  await broker.restart()
  t.is((await listOffset(await broker.connect(), 't', -2)).offset, 3)
  await until(async () => {
    broker.server.advanceTimers(CHECK_INTERVAL_MS)
    return !(await segments()).includes(0)
  })
  t.deepEqual(await segments(), [1])
})
