import test from 'ava'
import fc from 'fast-check'
import { MetadataApi } from '#dist/protocol/generated/apis.js'
import { buildBatch, parseBatches } from '../support/batches.mjs'
import { connect } from '../support/client.mjs'
import { spawnKlamm } from '../support/node-process.mjs'
import { fetch, listOffset, produce } from '../support/requests.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

const KEYS = 200
const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd']
/** The cleaner never rests, and tombstones go as soon as they may. */
const SETTINGS = [
  'log.cleanup.policy=compact',
  'log.roll.ms=10',
  'log.cleaner.backoff.ms=1',
  'log.cleaner.min.cleanable.ratio=0',
  'log.cleaner.delete.retention.ms=1',
].flatMap((setting) => ['--override', setting])

async function start(t, dataDir, ...args) {
  const klamm = spawnKlamm(t, ['--port', '0', '--data-dir', dataDir, ...SETTINGS, ...args])
  const client = await connect((await klamm.ready()).bootstrapServers[0])
  await client.send(MetadataApi, 12, { topics: [{ name: 't' }], allowAutoTopicCreation: true })
  return { klamm, client }
}

/** The value of each key as a consumer would have it, and how many records said so. */
async function readTable(client) {
  const table = new Map()
  let count = 0
  for (let { offset } = await listOffset(client, 't', -2); ;) {
    const { error, records, highWatermark } = await fetch(client, 't', offset)
    if (error !== 'NONE') throw new Error(`The fetch at ${offset} gave ${error}`)
    if (offset === highWatermark) return { table, count, highWatermark }
    for (const batch of parseBatches(records)) {
      for (const { key, value } of batch.records) {
        count++
        if (value === null) table.delete(String(key))
        else table.set(String(key), String(value))
      }
      offset = Number(batch.baseOffset) + batch.lastOffsetDelta + 1
    }
  }
}

test('kills in the middle of compaction leave the last value of every key', async (t) => {
  const dataDir = scratchFolder(t)
  const keys = fc.sample(fc.nat(KEYS), { seed: 1, numRuns: 997, unbiased: true })
  /** One record a batch, so that its place in this list is its offset. */
  const written = []
  let acknowledged = 0
  let stored
  for (const batches of fc.sample(fc.integer({ min: 50, max: 1500 }), { seed: 2, numRuns: 40 })) {
    // With the cleaner on, a tombstone could expire between two of the reader's fetches.
    const still = await start(t, dataDir, '--override', 'log.cleaner.enable=false')
    stored = await readTable(still.client)
    still.klamm.child.kill('SIGKILL')
    await still.klamm.ended
    t.true(stored.highWatermark >= acknowledged)
    written.length = stored.highWatermark
    const last = new Map(written.map(({ key, value }) => [key, value]))
    const expected = [...last].filter(([, value]) => value !== null)
    t.deepEqual(Object.fromEntries(stored.table), Object.fromEntries(expected))

    const { klamm, client } = await start(t, dataDir)
    const killAt = written.length + batches
    const keepSending = async () => {
      for (;;) {
        const offset = written.length
        const record = {
          key: `${keys[offset % keys.length]}`,
          value: offset % 7 ? `${offset}` : null,
        }
        written.push(record)
        const batch = buildBatch({ records: [record], compression: CODECS[offset % CODECS.length] })
        t.is((await produce(client, 't', batch)).baseOffset, offset)
        acknowledged = offset + 1
        if (offset === killAt) klamm.child.kill('SIGKILL')
      }
    }
    await Promise.allSettled([keepSending(), keepSending(), klamm.ended])
  }
  t.true(stored.count < stored.highWatermark / 4, 'the log was compacted')
})
