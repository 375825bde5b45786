import test from 'ava'

import { CreatePartitionsApi, DeleteRecordsApi } from '#dist/protocol/generated/apis.js'

import { buildBatch } from '../support/batches.mjs'
import { CODEC_NAMES } from '../support/compression.mjs'
import { batchOf, fetch, produce, recordsOf } from '../support/requests.mjs'
import { transactionalProducer } from '../support/transactions.mjs'
import { base64, bytesOf, startConsole, valuesIn } from './rig.mjs'

const OLDEST = { at: 'oldest' }
const NEWEST = { at: 'newest' }

// One broker serves the file, since each has a thread of its own to start.
let rig
const teardowns = []
test.before(async () => {
  rig = await startConsole({ teardown: (step) => teardowns.unshift(step) })
})
test.after.always(async () => {
  for (const step of teardowns) await step()
})

async function newTopic(topic, partitions = 1) {
  await rig.broker.server.createTopics({ [topic]: { partitions } })
  return { page: rig.page, client: await rig.broker.connect(), topic }
}

/** Record `n` has the value `n` and the time `start + n`, and the partitions are of unlike sizes. */
async function interleaved(name, count) {
  const made = await newTopic(name, 4)
  const start = Date.now() - 10_000
  const all = Array.from({ length: count }, (_, n) => ({ value: String(n), timestamp: start + n }))
  for (const partition of [0, 1, 2]) {
    const own = all.filter((_, n) => Math.min((n * n) % 7, 2) === partition)
    for (let at = 0; at < own.length; at += 9) {
      await produce(made.client, name, buildBatch({ records: own.slice(at, at + 9) }), {
        partition,
      })
    }
  }
  return { ...made, start, values: all.map(({ value }) => value) }
}

test.serial('pages give every record once, merged by time, in both directions', async (t) => {
  const { page, topic, values } = await interleaved('merged', 120)
  for (const limit of [7, 50, 500]) {
    const forwards = await page.scan({ topic, start: OLDEST, limit })
    t.deepEqual(valuesIn(...forwards), values)
    t.is(forwards[0].remainingRecords, Math.max(0, 120 - limit))
    t.deepEqual(
      valuesIn(...(await page.scan({ topic, start: NEWEST, limit }))),
      values.toReversed(),
    )
  }
})

test.serial('timestamps in any order lose no record, and reorder no partition', async (t) => {
  const { page, client, topic } = await newTopic('unordered', 2)
  const offsets = Array.from({ length: 40 }, (_, n) => n)
  for (const partition of [0, 1]) {
    const records = offsets.map((n) => ({
      value: n % 3 ? 'a' : 'b',
      timestamp: Date.now() - ((n * 37 + partition) % 11),
    }))
    await produce(client, topic, buildBatch({ records }), { partition })
  }
  for (const [start, search] of [
    [OLDEST],
    [NEWEST],
    [OLDEST, { text: 'b' }],
    [NEWEST, { text: 'b' }],
  ]) {
    const found = (await page.scan({ topic, start, search, limit: 3 })).flatMap(
      (one) => one.records,
    )
    const wanted = offsets.filter((n) => !search || n % 3 === 0)
    for (const partition of [0, 1]) {
      const own = found
        .filter((record) => record.partition === partition)
        .map(({ offset }) => offset)
      t.deepEqual(start === NEWEST ? own.toReversed() : own, wanted)
    }
  }
})

test.serial('a scan starts at a time or at an offset, in one partition or all', async (t) => {
  const { page, topic, start, values } = await interleaved('placed', 30)
  const read = async (query) => valuesIn(...(await page.scan({ topic, ...query })))
  t.deepEqual(await read({ start: { at: 'time', timeMs: start + 25 } }), values.slice(25))
  t.deepEqual(await read({ start: { at: 'time', timeMs: start + 99 } }), [])
  t.deepEqual(await read({ start: { at: 'offset', offset: 3 }, partition: 0 }), ['21', '28'])
  t.deepEqual(await read({ start: { at: 'offset', offset: 999 } }), [])
  t.regex(await page.failure('records', { topic, start: OLDEST, partition: 4 }), /^not-found.*no 4/)
})

test.serial('every codec is read', async (t) => {
  const { page, client, topic } = await newTopic('codecs')
  for (const compression of CODEC_NAMES)
    await produce(client, topic, batchOf([compression], { compression }))
  t.deepEqual(valuesIn(await page.call('records', { topic, start: OLDEST })), CODEC_NAMES)
})

test.serial('a search finds text in any case, or bytes, in keys, values and headers', async (t) => {
  const { page, client, topic } = await newTopic('searched')
  const records = [
    { key: 'GRÜN', value: '0' },
    { value: '1 grün' },
    { value: '2', headers: [{ key: 'colour', value: 'Grün' }] },
    { key: Buffer.of(7, 0, 0xff), value: '3' },
    { value: '4.*' },
  ]
  await produce(client, topic, buildBatch({ records }))
  const find = async (search) =>
    (await page.call('records', { topic, start: OLDEST, search })).records.map(
      ({ offset }) => offset,
    )
  t.deepEqual(await find({ text: 'grün' }), [0, 1, 2])
  t.deepEqual(await find({ text: 'grün', in: 'key' }), [0])
  t.deepEqual(await find({ text: 'grün', in: 'value' }), [1])
  t.deepEqual(await find({ text: 'colour', in: 'headers' }), [2])
  t.deepEqual(await find({ text: '00 FF', isHex: true }), [3])
  t.deepEqual(await find({ text: '.*' }), [4])
  const odd = { topic, start: OLDEST, search: { text: '0', isHex: true } }
  t.regex(await page.failure('records', odd), /^invalid.*hex digits/)
})

test.serial('a search stops at its budget of bytes, and its cursor goes on', async (t) => {
  const { page, client, topic } = await newTopic('long')
  const filler = batchOf(Array(8).fill(Buffer.alloc(1 << 20)), { compression: 'gzip' })
  for (let count = 0; count < 9; count++) await produce(client, topic, filler)
  await produce(client, topic, batchOf(['needle']))
  const pages = await page.scan({ topic, start: OLDEST, search: { text: '6e65', isHex: true } })
  t.deepEqual(pages[0].records, [])
  t.true(pages.every(({ scannedBytes }) => scannedBytes < 66 << 20))
  t.deepEqual(valuesIn(...pages), ['needle'])
})

test.serial('a large record is cut in a list, and given whole by itself', async (t) => {
  const { page, client, topic } = await newTopic('large')
  const key = Buffer.of(0, 0xc3, 0xff)
  const value = Buffer.alloc(1_000_000, 'abc')
  const headers = Array.from({ length: 20 }, (_, n) => ({
    key: `h${n}`,
    value: n ? base64('v') : null,
  }))
  const place = await page.call('produce', {
    topic,
    key: base64(key),
    value: base64(value),
    headers,
  })
  t.deepEqual(place, { partition: 0, offset: 0 })
  t.true(recordsOf(await fetch(client, topic, 0))[0].value.equals(value))

  const [listed] = (await page.call('records', { topic, start: NEWEST })).records
  t.like(listed, { isCut: true, headerCount: 20, value: { sizeBytes: 1_000_000 } })
  t.deepEqual(
    [bytesOf(listed.key), bytesOf(listed.value).length, listed.headers.length],
    [key, 2048, 16],
  )
  const whole = await page.call('record', { topic, ...place })
  t.true(bytesOf(whole.value).equals(value))
  t.deepEqual([whole.isCut, whole.headers.length, whole.headers[0].value], [false, 20, null])
  for (const offset of [1, 2])
    t.regex(await page.failure('record', { topic, partition: 0, offset }), /^not-found/)

  const tooLarge = { topic, key: null, value: base64(Buffer.alloc(2_000_000)) }
  t.regex(await page.failure('produce', tooLarge), /^refused.*max\.message\.bytes/)
})

test.serial('a tail gives what comes after its start, also in a new partition', async (t) => {
  const { page, client, topic } = await newTopic('tailed')
  await produce(client, topic, batchOf(['before']))
  const query = { topic, start: { at: 'tail' } }
  const first = await page.call('records', query)
  t.deepEqual(first.records, [])
  await page.call('produce', { topic, key: null, value: base64('after') })
  const second = await page.call('records', { ...query, cursor: first.cursor })
  t.deepEqual(valuesIn(second), ['after'])

  await client.send(CreatePartitionsApi, 3, {
    topics: [{ name: topic, count: 2, assignments: null }],
    timeoutMs: 30_000,
  })
  await page.call('produce', { topic, partition: 1, key: null, value: base64('new') })
  t.deepEqual(valuesIn(await page.call('records', { ...query, cursor: second.cursor })), ['new'])
})

test.serial('a cursor outlives deleted records, and not its topic', async (t) => {
  const { page, client, topic } = await newTopic('shortened')
  for (const value of 'abcdef') await produce(client, topic, batchOf([value]))
  const { cursor } = await page.call('records', { topic, start: OLDEST, limit: 1 })
  const backwards = await page.call('records', { topic, start: NEWEST, limit: 1 })
  const topics = [{ name: topic, partitions: [{ offset: 3 }] }]
  await client.send(DeleteRecordsApi, 2, { topics, timeoutMs: 30_000 })
  t.deepEqual(valuesIn(...(await page.scan({ topic, start: OLDEST, cursor }))), ['d', 'e', 'f'])
  t.deepEqual(valuesIn(...(await page.scan({ topic, start: NEWEST, cursor: backwards.cursor }))), [
    'e',
    'd',
  ])

  await page.call('deleteTopic', { topic, topicId: (await page.call('topic', { topic })).id })
  await page.call('createTopic', { topic })
  t.regex(await page.failure('records', { topic, start: OLDEST, cursor }), /^refused.*made anew/)
  t.regex(
    await page.failure('records', { topic, start: OLDEST, cursor: '[1]' }),
    /^invalid.*cursor/,
  )
})

test.serial('markers are never shown, and uncommitted records only on request', async (t) => {
  const { page, client, topic } = await newTopic('transacted')
  const producer = await transactionalProducer(client, 'id')
  for (const [value, isCommit] of [
    ['aborted', false],
    ['committed', true],
  ]) {
    await producer.send(topic, [value])
    await producer.end(isCommit)
    await producer.settled()
  }
  await producer.send(topic, ['open'])
  const read = async (query) => valuesIn(...(await page.scan({ topic, ...query })))
  t.deepEqual(await read({ start: OLDEST }), ['aborted', 'committed', 'open'])
  t.deepEqual(await read({ start: OLDEST, isCommittedOnly: true }), ['committed'])
  t.deepEqual(await read({ start: NEWEST, isCommittedOnly: true }), ['committed'])
})

test.serial('a tail whose search passes over a record goes back to waiting', async (t) => {
  const { page, client, topic } = await newTopic('filtered')
  const query = { topic, start: { at: 'tail' }, search: { text: 'needle' } }
  const { cursor } = await page.call('records', query)
  await produce(client, topic, batchOf(['hay']))
  const fetches = () => rig.broker.server.metrics().RequestQueueTimeMs.Fetch?.count ?? 0
  const before = fetches()
  t.like(await page.call('records', { ...query, cursor }), { records: [], scannedRecords: 1 })
  t.true(fetches() - before < 20, `${fetches() - before} fetches`)
})

test.serial('a cursor ends though its log has become shorter', async (t) => {
  const { page, client, topic } = await newTopic('truncated')
  await produce(client, topic, batchOf(['a', 'b']))
  // As after an unclean election, or a return to a snapshot.
  const cursor = JSON.stringify([(await page.call('topic', { topic })).id, [[0, 0, 3]]])
  for (const start of [OLDEST, NEWEST]) {
    const last = await page.call('records', { topic, start, cursor })
    t.deepEqual([valuesIn(last).toSorted(), last.cursor], [['a', 'b'], null])
  }
})

test.serial('a search finds text anywhere in a value of megabytes', async (t) => {
  const { page, client, topic } = await newTopic('huge')
  for (const at of [(1 << 20) - 3, (2 << 20) + 1]) {
    const value = Buffer.alloc((2 << 20) + 6, '.').fill('GRÜN', at, at + 5)
    await produce(client, topic, batchOf([value], { compression: 'gzip' }))
  }
  const find = (text) => page.call('records', { topic, start: OLDEST, search: { text } })
  t.is((await find('.grün')).records.length, 2)
  t.is((await find('grn')).records.length, 0)
})

test.serial('large aborted batches are passed over in both directions', async (t) => {
  const { page, client, topic } = await newTopic('aborted')
  const producer = await transactionalProducer(client, 'aborting')
  await produce(client, topic, batchOf(['first']))
  for (let count = 0; count < 4; count++) {
    await producer.send(topic, [Buffer.alloc(1 << 20), 'x'], { batch: { compression: 'gzip' } })
  }
  await producer.abort()
  await producer.settled()
  await produce(client, topic, batchOf(['last']))
  const read = async (start) =>
    valuesIn(...(await page.scan({ topic, start, isCommittedOnly: true })))
  t.deepEqual(await read(OLDEST), ['first', 'last'])
  t.deepEqual(await read(NEWEST), ['last', 'first'])
})
