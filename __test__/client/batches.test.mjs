import { gzipSync } from 'node:zlib'

import test from 'ava'
import fc from 'fast-check'

import { slicesOf } from '#dist/client/consumer/slices.js'
import { decodeBatches, encodeBatch } from '#dist/native/record-batches.js'

import { buildBatch, parseBatches } from '../support/batches.mjs'
import { CODEC_NAMES } from '../support/compression.mjs'
import { sampleRecords } from '../support/stored-records.mjs'

const sparse = (baseOffset, deltas, fields) =>
  buildBatch({ baseOffset, records: deltas.map((offsetDelta) => ({ offsetDelta })), ...fields })

function read(batches, { offset = 0, endOffset = Infinity, recordsMax = Infinity } = {}) {
  const cursor = { partition: 0, offset, leaderEpoch: -1, endOffset }
  const seen = { offsets: [] }
  try {
    for (const slice of slicesOf('t', { records: Buffer.concat(batches) }, cursor, recordsMax)) {
      seen.offsets.push(...slice.records.map((record) => record.offset))
      seen.next = slice.nextOffset
    }
  } catch (error) {
    seen.error = error.message
  }
  return seen
}

for (const compression of CODEC_NAMES) {
  test(`another library reads a batch in ${compression}`, (t) => {
    const records = sampleRecords(20)
    const contents = records.map(({ timestamp, headers, ...rest }) => ({
      ...rest,
      timestampMs: timestamp,
      headers: headers.map(({ key, value }) => ({ key: Buffer.from(key), value })),
    }))
    const producer = { producerId: 2n ** 60n + 1n, producerEpoch: 3, baseSequence: 9 }
    const [batch] = parseBatches(encodeBatch(contents, { compression, ...producer }))
    t.like(batch, { compression, ...producer, maxTimestamp: records[0].timestamp })
    t.deepEqual(batch.records, records)
  })
}

test('markers, gaps and emptied batches are stepped over', (t) => {
  const batches = [
    sparse(0, [1, 3], { lastOffsetDelta: 5 }),
    sparse(10, [0], { control: true, transactional: true }),
    sparse(11, [0]),
    sparse(20, [], { lastOffsetDelta: 4, compression: 'lz4', payload: Buffer.alloc(0) }),
    sparse(25, [0]).subarray(0, -1),
  ]
  t.deepEqual(read(batches), { offsets: [1, 3, 11], next: 25 })
  t.deepEqual(read(batches, { offset: 2, endOffset: 11 }), { offsets: [3], next: 11 })
  t.deepEqual(read(batches, { endOffset: 3 }), { offsets: [1], next: 3 })
  t.deepEqual(read(batches, { recordsMax: 1 }), { offsets: [1], next: 2 })
})

test('a reader can stop between large aborted batches', (t) => {
  const fields = { records: [{ value: Buffer.alloc(1 << 16) }], transactional: true, producerId: 7 }
  const data = {
    records: Buffer.concat([0, 1, 2].map((baseOffset) => buildBatch({ baseOffset, ...fields }))),
    abortedTransactions: [{ producerId: 7n, firstOffset: 0 }],
  }
  const cursor = { partition: 0, offset: 0, leaderEpoch: -1, endOffset: 3 }
  t.deepEqual(
    [...slicesOf('t', data, cursor, Infinity)].map((slice) => [slice.records, slice.nextOffset]),
    [1, 2, 3].map((nextOffset) => [[], nextOffset]),
  )
})

test("the broker's time stands for every record's", (t) => {
  const bytes = buildBatch({ records: [{ timestamp: 1 }], logAppendTime: true, maxTimestamp: 9 })
  const [batch] = decodeBatches(bytes)
  t.true(batch.hasLogAppendTime)
  t.like([...batch.records], [{ timestampMs: 9 }])
})

test('a damaged batch is named after the records before it', (t) => {
  t.deepEqual(read([sparse(0, [0]), sparse(1, [0], { crc: 1 })]), {
    offsets: [0],
    next: 1,
    error:
      'Cannot read t-0 at offset 1. The record batch is corrupt: its CRC does not match its content.',
  })
  t.regex(read([sparse(0, [0], { magic: 1 })]).error, /format version 1/)
})

test('decompression is bounded', (t) => {
  // A record's length, three zeroes, a null key, and the length of a value: both are 512 MiB.
  const start = gzipSync(Buffer.from('8080808004' + '00000001' + '8080808004', 'hex'))
  const mebibyte = gzipSync(Buffer.alloc(1024 * 1024))
  const payload = Buffer.concat([start, ...Array.from({ length: 257 }, () => mebibyte)])
  t.regex(
    read([buildBatch({ compression: 'gzip', payload })]).error,
    /decompresses to over 268435456/,
  )
})

test('any bytes in a batch give records or an error that names the batch', (t) => {
  const check = (compression, payload) => {
    const { offsets, error } = read([buildBatch({ compression, payload })], { offset: -Infinity })
    t.true(offsets.length === 1 || error.includes('The record batch'), error)
  }
  const anyBatch = fc.property(fc.constantFrom(...CODEC_NAMES), fc.uint8Array(), check)
  fc.assert(anyBatch, { seed: 7, numRuns: 300 })
})
