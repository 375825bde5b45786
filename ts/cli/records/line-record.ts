// From a line of input and the flags to a record.
import type { ProducerRecord } from '../../client/producer/producer.js'
import { quoted } from '../../logging/printable.js'
import type { RecordHeader } from '../../native/record-batches.js'
import { fromJsonLine } from './json-record.js'
import { BadLine } from './lines.js'

export interface LineFlags {
  readonly json?: boolean
  readonly key?: string
  readonly keySeparator?: Buffer
  readonly header?: readonly string[]
  readonly emptyAsNull?: boolean
  readonly partition?: number
  readonly repartition?: boolean
}

/** Gives undefined for a blank line where that cannot be a record. Throws BadLine. */
export type LineParser = (line: Buffer) => ProducerRecord | undefined

export function lineParser(flags: LineFlags): LineParser {
  const headers = flags.header?.map(parseHeader) ?? []
  return flags.json ? jsonParser(flags, headers) : textParser(flags, headers)
}

function jsonParser({ partition, repartition }: LineFlags, added: RecordHeader[]): LineParser {
  return (line) => {
    if (isBlank(line)) return undefined
    const record = fromJsonLine(line)
    return {
      ...record,
      partition: partition ?? (repartition ? undefined : record.partition),
      headers: [...record.headers, ...added],
    }
  }
}

function textParser(flags: LineFlags, headers: RecordHeader[]): LineParser {
  const { keySeparator, partition, emptyAsNull } = flags
  const fixedKey = flags.key === undefined ? null : Buffer.from(flags.key)
  const orNull = (bytes: Buffer | null) => (emptyAsNull && bytes?.length === 0 ? null : bytes)
  const record = (key: Buffer | null, value: Buffer): ProducerRecord => {
    return { partition, timestampMs: Date.now(), key: orNull(key), value: orNull(value), headers }
  }
  if (keySeparator === undefined) return (line) => record(fixedKey, line)
  return (line) => {
    const at = line.indexOf(keySeparator)
    if (at >= 0) return record(line.subarray(0, at), line.subarray(at + keySeparator.length))
    if (isBlank(line)) return undefined
    throw new BadLine(`It has no ${quoted(keySeparator.toString())} between a key and a value`)
  }
}

/** As in kcat, a name alone has a null value. */
function parseHeader(text: string): RecordHeader {
  const at = text.indexOf('=')
  if (at < 0) return { key: Buffer.from(text), value: null }
  return { key: Buffer.from(text.slice(0, at)), value: Buffer.from(text.slice(at + 1)) }
}

function isBlank(line: Buffer): boolean {
  return line.every((byte) => byte === 0x20 || byte === 0x09)
}
