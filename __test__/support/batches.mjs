// Builds and reads record batches (format 2) from the protocol guide, apart from the broker's code.

import crc32c from 'crc-32/crc32c.js'

import { CODEC_NAMES, codecNumber, compress, decompress } from './compression.mjs'

export const BATCH_HEADER_BYTES = 61
/** `batchLength` counts what follows it. */
const LENGTH_END = 12
/** The CRC covers what follows it. */
const CRC_END = 21
const CODEC_MASK = 0x07
const LOG_APPEND_TIME_BIT = 0x08
const TRANSACTIONAL_BIT = 0x10
const CONTROL_BIT = 0x20

/** Name, position, and the type in the name of Buffer's methods. */
const HEADER_FIELDS = [
  ['baseOffset', 0, 'BigInt64BE'],
  ['batchLength', 8, 'Int32BE'],
  ['partitionLeaderEpoch', 12, 'Int32BE'],
  ['magic', 16, 'Int8'],
  ['crc', 17, 'UInt32BE'],
  ['attributes', 21, 'Int16BE'],
  ['lastOffsetDelta', 23, 'Int32BE'],
  ['baseTimestamp', 27, 'BigInt64BE'],
  ['maxTimestamp', 35, 'BigInt64BE'],
  ['producerId', 43, 'BigInt64BE'],
  ['producerEpoch', 51, 'Int16BE'],
  ['baseSequence', 53, 'Int32BE'],
  ['recordCount', 57, 'Int32BE'],
]

/**
 * A record is `{ key, value, timestamp, headers: [{ key, value }], offsetDelta }`, all optional;
 * keys and values are strings, Buffers or null. `compression` is a name from compression.mjs.
 * `payload` replaces the bytes after the header, and any of HEADER_FIELDS replaces the right value,
 * for making bad batches. The CRC is right unless it is given.
 */
export function buildBatch({
  records = [{ value: 'value' }],
  compression = 'none',
  logAppendTime = false,
  transactional = false,
  control = false,
  payload,
  ...overrides
} = {}) {
  const now = Date.now()
  const timestamps = records.map((record) => record.timestamp ?? now)
  const baseTimestamp = overrides.baseTimestamp ?? timestamps[0] ?? now
  const encoded = records.map((record, index) =>
    encodeRecord(
      { offsetDelta: index, ...record },
      BigInt(timestamps[index]) - BigInt(baseTimestamp),
    ),
  )
  const batch = Buffer.concat([
    Buffer.alloc(BATCH_HEADER_BYTES),
    payload ?? compress(compression, Buffer.concat(encoded)),
  ])
  const header = {
    baseOffset: 0,
    batchLength: batch.length - LENGTH_END,
    partitionLeaderEpoch: -1,
    magic: 2,
    crc: 0,
    attributes:
      codecNumber(compression) |
      (logAppendTime ? LOG_APPEND_TIME_BIT : 0) |
      (transactional ? TRANSACTIONAL_BIT : 0) |
      (control ? CONTROL_BIT : 0),
    lastOffsetDelta: records.length - 1,
    baseTimestamp,
    maxTimestamp: timestamps.reduce((max, next) => (next > max ? next : max), -1),
    producerId: -1,
    producerEpoch: -1,
    baseSequence: -1,
    recordCount: records.length,
  }
  const unknown = Object.keys(overrides).find((name) => !(name in header))
  if (unknown) throw new Error(`A batch has no field ${unknown}`)
  for (const [name, position, type] of HEADER_FIELDS) {
    const value = overrides[name] ?? header[name]
    batch[`write${type}`](type === 'BigInt64BE' ? BigInt(value) : value, position)
  }
  batch.writeUInt32BE(overrides.crc ?? checksum(batch), CRC_END - 4)
  return batch
}

/**
 * Gives each whole batch as HEADER_FIELDS (numbers, but `producerId` is a bigint), `compression`,
 * `logAppendTime`, `transactional`, `control`, `bytes` and `records`. A record is
 * `{ offset, timestamp, key, value, headers }`, with Buffers or null, and header keys as strings.
 * Throws at a wrong CRC. Like a consumer, it leaves out a last batch that is cut short.
 */
export function parseBatches(buffer) {
  const batches = []
  for (let at = 0; at + LENGTH_END <= buffer.length;) {
    const end = at + LENGTH_END + buffer.readUInt32BE(at + LENGTH_END - 4)
    if (end > buffer.length) break
    batches.push(parseBatch(buffer.subarray(at, end)))
    at = end
  }
  return batches
}

function parseBatch(bytes) {
  const header = Object.fromEntries(
    HEADER_FIELDS.map(([name, position, type]) => {
      const value = bytes[`read${type}`](position)
      return [name, name === 'producerId' ? value : Number(value)]
    }),
  )
  if (header.crc !== checksum(bytes)) {
    throw new Error(`The batch at offset ${header.baseOffset} has a wrong CRC`)
  }
  const batch = {
    ...header,
    compression: CODEC_NAMES[header.attributes & CODEC_MASK],
    logAppendTime: (header.attributes & LOG_APPEND_TIME_BIT) !== 0,
    transactional: (header.attributes & TRANSACTIONAL_BIT) !== 0,
    control: (header.attributes & CONTROL_BIT) !== 0,
    bytes,
  }
  const cursor = new Cursor(decompress(batch.compression, bytes.subarray(BATCH_HEADER_BYTES)))
  const records = Array.from({ length: batch.recordCount }, () => parseRecord(cursor, batch))
  cursor.assertAtEnd()
  return { ...batch, records }
}

function checksum(batch) {
  return crc32c.buf(batch.subarray(CRC_END)) >>> 0
}

function encodeRecord({ key = null, value = null, headers = [], offsetDelta }, timestampDelta) {
  const unusedAttributes = Buffer.of(0)
  return sized(
    Buffer.concat([
      unusedAttributes,
      varint(timestampDelta),
      varint(offsetDelta),
      sized(key),
      sized(value),
      varint(headers.length),
      ...headers.flatMap((header) => [sized(header.key), sized(header.value ?? null)]),
    ]),
  )
}

function parseRecord(outer, batch) {
  const cursor = new Cursor(outer.sized())
  cursor.take(1)
  const createTime = batch.baseTimestamp + cursor.varint()
  const record = {
    timestamp: batch.logAppendTime ? batch.maxTimestamp : createTime,
    offset: batch.baseOffset + cursor.varint(),
    key: cursor.sized(),
    value: cursor.sized(),
    headers: Array.from({ length: cursor.varint() }, () => ({
      key: cursor.sized().toString(),
      value: cursor.sized(),
    })),
  }
  cursor.assertAtEnd()
  return record
}

/** Zigzag encoded, as is every integer in a record. */
function varint(value) {
  const bytes = []
  let rest = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n)
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80)
  return Buffer.of(...bytes, Number(rest))
}

function sized(content) {
  if (content === null) return varint(-1)
  const bytes = Buffer.from(content)
  return Buffer.concat([varint(bytes.length), bytes])
}

class Cursor {
  #bytes
  #at = 0

  constructor(bytes) {
    this.#bytes = bytes
  }

  take(length) {
    if (this.#at + length > this.#bytes.length) throw new Error('A record is cut short')
    return this.#bytes.subarray(this.#at, (this.#at += length))
  }

  varint() {
    let zigzag = 0n
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.#bytes.readUInt8(this.#at++)
      zigzag |= BigInt(byte & 0x7f) << shift
      if (byte < 0x80) return Number((zigzag >> 1n) ^ -(zigzag & 1n))
    }
  }

  sized() {
    const length = this.varint()
    return length < 0 ? null : this.take(length)
  }

  assertAtEnd() {
    if (this.#at < this.#bytes.length) throw new Error('Spare bytes follow a record')
  }
}
