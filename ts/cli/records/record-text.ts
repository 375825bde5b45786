// What `consume` prints of each record.
import { isUtf8 } from 'node:buffer'
import type { ConsumedRecord } from '../../client/consumer/cursor.js'
import { printable } from '../../logging/printable.js'
import { TEXT_BYTES_MAX, toJsonLine } from './json-record.js'
import type { Field, Template } from './template.js'

export interface TextFlags {
  readonly json?: boolean
  readonly format?: Template
  readonly keySeparator?: Buffer
}

export type Printer = (records: readonly ConsumedRecord[]) => string | Buffer

const NOTHING = Buffer.alloc(0)
const LINE_FEED = Buffer.from('\n')
const COMMA = Buffer.from(',')
const EQUALS = Buffer.from('=')

export function printerFor(topic: string, flags: TextFlags, isTerminal: boolean): Printer {
  if (flags.json) return (records) => records.map((record) => toJsonLine(topic, record)).join('')
  const keyed: Template = flags.keySeparator ? ['key', flags.keySeparator] : []
  const template = flags.format ?? [...keyed, 'value', LINE_FEED]
  const show = isTerminal ? forTerminal : (bytes: Buffer) => bytes
  return (records) => {
    const pieces: Buffer[] = []
    for (const record of records) {
      for (const part of template) {
        pieces.push(typeof part === 'string' ? show(fieldOf(topic, record, part)) : part)
      }
    }
    return Buffer.concat(pieces)
  }
}

function fieldOf(topic: string, record: ConsumedRecord, field: Field): Buffer {
  switch (field) {
    case 'key':
    case 'value':
      return record[field] ?? NOTHING
    case 'headers': {
      const pieces = record.headers.flatMap(({ key, value }) => {
        return value === null ? [COMMA, key] : [COMMA, key, EQUALS, value]
      })
      return Buffer.concat(pieces.slice(1))
    }
    case 'topic':
      return Buffer.from(topic)
    case 'partition':
    case 'offset':
      return Buffer.from(String(record[field]))
    case 'timestamp':
      return Buffer.from(String(record.timestampMs))
    case 'date': {
      // A record may have no time, or one beyond any calendar.
      const date = record.timestampMs < 0 ? null : new Date(record.timestampMs).toJSON()
      return Buffer.from(date ?? String(record.timestampMs))
    }
  }
}

/** Text has its control characters spelled out, and other data every byte outside visible ASCII. */
function forTerminal(bytes: Buffer): Buffer {
  const shown = bytes.subarray(0, TEXT_BYTES_MAX)
  const text = isUtf8(bytes)
    ? printable(shown.toString())
    : shown.toString('latin1').replaceAll(/[^ -~]/g, (character) => {
        return `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`
      })
  return Buffer.from(shown.length < bytes.length ? `${text}... (${bytes.length} bytes)` : text)
}
