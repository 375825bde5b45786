// A record as one line of JSON. Scripts and stored dumps depend on these fields.
import { isUtf8 } from 'node:buffer'
import type { ConsumedRecord } from '../../client/consumer/cursor.js'
import type { ProducerRecord } from '../../client/producer/producer.js'
import { didYouMean } from '../../logging/did-you-mean.js'
import { messageOf } from '../../logging/error-message.js'
import { printable, quoted } from '../../logging/printable.js'
import type { RecordHeader } from '../../native/record-batches.js'
import { BadLine } from './lines.js'

/** Escapes can make text six times as long, and a string has a limit. */
export const TEXT_BYTES_MAX = 8 * 1024 * 1024

const FIELDS = [
  'topic',
  'partition',
  'offset',
  'timestamp',
  'timestampType',
  'key',
  'value',
  'headers',
]
const NO_TIMESTAMP = -1

export function toJsonLine(topic: string, record: ConsumedRecord): string {
  const json = JSON.stringify({
    topic,
    partition: record.partition,
    offset: record.offset,
    timestamp: record.timestampMs,
    timestampType: record.hasLogAppendTime ? 'LogAppendTime' : 'CreateTime',
    key: toJson(record.key),
    value: toJson(record.value),
    headers: record.headers.map(({ key, value }) => ({ key: toJson(key), value: toJson(value) })),
  })
  return `${printable(json)}\n`
}

function toJson(bytes: Buffer | null): string | { base64: string } | null {
  if (bytes === null) return null
  const isText = bytes.length <= TEXT_BYTES_MAX && isUtf8(bytes)
  return isText ? bytes.toString() : { base64: bytes.toString('base64') }
}

/** Throws BadLine. The fields that a broker sets are ignored. */
export function fromJsonLine(line: Buffer): ProducerRecord {
  const record = fieldsOf(parse(line), FIELDS, 'The record')
  // A tombstone deletes a key, so it has to be asked for.
  if (!record.has('value')) throw new BadLine('It has no "value". Write null for a tombstone')
  const headers = record.get('headers') ?? []
  if (!Array.isArray(headers)) {
    throw new BadLine('"headers" must be a list, such as [{"key":"a","value":"b"}]')
  }
  return {
    partition: integerOf(record.get('partition'), 0, '"partition"'),
    timestampMs: integerOf(record.get('timestamp'), NO_TIMESTAMP, '"timestamp"') ?? Date.now(),
    key: bytesOf(record.get('key'), '"key"'),
    value: bytesOf(record.get('value'), '"value"'),
    headers: headers.map(headerOf),
  }
}

function parse(line: Buffer): unknown {
  if (!isUtf8(line)) throw new BadLine('It is not UTF-8. Write other bytes as {"base64":"..."}')
  try {
    return JSON.parse(line.toString())
  } catch (error) {
    throw new BadLine(
      `It is not JSON, of which each line must hold one object (${messageOf(error)})`,
    )
  }
}

function fieldsOf(json: unknown, known: readonly string[], name: string): Map<string, unknown> {
  if (typeof json !== 'object' || json === null || Array.isArray(json)) {
    throw new BadLine(`${name} must be an object, such as {"key":"a","value":"b"}`)
  }
  const stray = Object.keys(json).find((field) => !known.includes(field))
  if (stray === undefined) return new Map(Object.entries(json))
  const cure = didYouMean(stray, known) || ' To send lines of JSON as values, leave out --json'
  throw new BadLine(`${name} has the unknown field ${quoted(stray)}.${cure}`)
}

function headerOf(json: unknown): RecordHeader {
  const header = fieldsOf(json, ['key', 'value'], 'A header')
  const key = bytesOf(header.get('key'), 'A header\'s "key"')
  if (key === null) throw new BadLine('A header has no "key"')
  return { key, value: bytesOf(header.get('value'), 'A header\'s "value"') }
}

function integerOf(json: unknown, min: number, name: string): number | undefined {
  if (json === undefined || json === null) return undefined
  if (typeof json === 'number' && Number.isSafeInteger(json) && json >= min) return json
  throw new BadLine(`${name} must be an integer from ${min} to ${Number.MAX_SAFE_INTEGER}`)
}

function bytesOf(json: unknown, name: string): Buffer | null {
  if (json === undefined || json === null) return null
  if (typeof json === 'string') {
    if (/\p{Surrogate}/u.test(json)) throw new BadLine(`${name} has half of a surrogate pair`)
    return Buffer.from(json)
  }
  const isWrapped = typeof json === 'object' && 'base64' in json && Object.keys(json).length === 1
  if (!isWrapped || typeof json.base64 !== 'string') {
    throw new BadLine(`${name} must be a string, null or {"base64":"..."}`)
  }
  // Node skips what it cannot decode.
  const bytes = Buffer.from(json.base64, 'base64')
  const canonical = bytes.toString('base64')
  if (canonical === json.base64.padEnd(canonical.length, '=')) return bytes
  throw new BadLine(`${name} is not valid base64`)
}
