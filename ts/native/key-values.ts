// The packing of crates/binding/src/engine/records.rs.

import { Reader } from '../protocol/reader.js'
import { Writer } from '../protocol/writer.js'

export interface KeyValue {
  readonly key: Buffer | null
  readonly value: Buffer | null
}

export function pack(records: readonly KeyValue[]): Buffer {
  const writer = new Writer()
  for (const { key, value } of records) {
    writer.bytes(key, false)
    writer.bytes(value, false)
  }
  return writer.buffer.subarray(0, writer.offset)
}

export function unpack(packed: Buffer): KeyValue[] {
  const reader = new Reader(packed)
  const records: KeyValue[] = []
  while (reader.remaining > 0) {
    records.push({ key: reader.nullableBytes(false), value: reader.nullableBytes(false) })
  }
  return records
}
