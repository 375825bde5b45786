import test from 'ava'
import { buildBatch, parseBatches } from '../support/batches.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { fetch, listOffset, produce } from '../support/requests.mjs'
import { untilEqual } from '../support/until.mjs'

const BACKOFF_MS = 15_000
const HOUR_MS = 3_600_000

async function start(t, config) {
  const eager = { 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': '0', 'segment.ms': '1' }
  const broker = await startTestBroker(t, {
    topics: { t: { config: { ...eager, ...config } } },
    config: { 'connections.max.idle.ms': 10_000 * HOUR_MS },
  })
  const client = await broker.connect()
  let timestamp = Date.now()
  /** `pairs` is like 'a=1 b', where b is a tombstone. Each call starts a new segment. */
  const write = (pairs, fields) => {
    timestamp += 10
    const records = pairs.split(' ').map((pair) => {
      const [key, value = null] = pair.split('=')
      return { key, value, timestamp }
    })
    return produce(client, 't', buildBatch({ records, ...fields }))
  }
  const becomes = (expected, stepMs = BACKOFF_MS) => {
    const later = () => {
      broker.server.advanceTimers(stepMs)
      return contents(client)
    }
    return untilEqual(t, later, expected)
  }
  return { broker, client, write, becomes }
}

/** Reads as a consumer does, and gives text like '0:a=1 3:b'. */
async function contents(client) {
  const found = []
  let { offset } = await listOffset(client, 't', -2)
  for (;;) {
    const { error, records, highWatermark } = await fetch(client, 't', offset)
    if (error !== 'NONE') return error
    if (offset === highWatermark) return found.join(' ')
    for (const batch of parseBatches(records)) {
      for (const { offset: at, key, value } of batch.records) {
        if (at >= offset) found.push(value === null ? `${at}:${key}` : `${at}:${key}=${value}`)
      }
      offset = Number(batch.baseOffset) + batch.lastOffsetDelta + 1
    }
  }
}

for (const compression of ['none', 'gzip', 'snappy', 'lz4', 'zstd']) {
  test(`compaction keeps the last value of each key at its offset (${compression})`, async (t) => {
    const { broker, client, write, becomes } = await start(t)
    for (const pairs of ['a=1 b=1 c=1', 'a=2 a=3', 'c=2', 'a=4'])
      await write(pairs, { compression })
    // The active segment is left alone.
    const compacted = '1:b=1 4:a=3 5:c=2 6:a=4'
    await becomes(compacted)
    t.is(parseBatches((await fetch(client, 't', 0)).records)[0].compression, compression)
    await broker.restart()
    t.is(await contents(await broker.connect()), compacted)
  })
}

test('a tombstone outlives the first cleaning by delete.retention.ms', async (t) => {
  const { write, becomes } = await start(t, { 'delete.retention.ms': String(1000 * HOUR_MS) })
  for (const pairs of ['a=1 b=1', 'a', 'c=1']) await write(pairs)
  await becomes('1:b=1 2:a 3:c=1')
  await becomes('1:b=1 3:c=1', 200 * HOUR_MS)
})

test('max.compaction.lag.ms reaches into the active segment of an idle topic', async (t) => {
  const { write, becomes } = await start(t, {
    'max.compaction.lag.ms': '60000',
    'segment.ms': String(HOUR_MS),
  })
  await write('a=1 a=2')
  await becomes('1:a=2')
})

test('with both policies, keys are compacted and later expire', async (t) => {
  const { write, becomes } = await start(t, {
    'cleanup.policy': 'compact,delete',
    'retention.ms': String(1000 * HOUR_MS),
  })
  for (const pairs of ['a=1 a=2', 'b=1']) await write(pairs)
  await becomes('1:a=2 2:b=1')
  await becomes('', 200 * HOUR_MS)
})

test('merging does not keep expired records alive on a topic that is written slowly', async (t) => {
  const config = { 'cleanup.policy': 'compact,delete', 'retention.ms': String(1000 * HOUR_MS) }
  const { broker, client, write, becomes } = await start(t, config)
  await write('old=1 old=2')
  broker.server.advanceTimers(600 * HOUR_MS)
  for (const [step, key] of ['a', 'a', 'b'].entries()) {
    const records = [{ key, value: `${step}`, timestamp: Date.now() + 600 * HOUR_MS + step * 10 }]
    await produce(client, 't', buildBatch({ records }))
  }
  await becomes('1:old=2 3:a=1 4:b=2')
  broker.server.advanceTimers(500 * HOUR_MS)
  await becomes('3:a=1 4:b=2')
})
