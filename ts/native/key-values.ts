// The packing of crates/binding/src/engine/records.rs.

import { Reader } from '../protocol/reader.js'
import { Writer } from '../protocol/writer.js'
import type { Marker } from './transactions.js'

export interface KeyValue {
  readonly key: Buffer | null
  readonly value: Buffer | null
}

export interface StoredRecord extends KeyValue {
  /** Null unless it is part of a transaction. */
  readonly producerId: bigint | null
}

export type StoredMarker = Omit<Marker, 'transactionVersion'>

const Kind = { RECORD: 0, TRANSACTIONAL_RECORD: 1, ABORT: 2, COMMIT: 3 } as const

const writer = new Writer()

/** The result is a view that the next call overwrites. */
export function pack(records: readonly KeyValue[]): Buffer {
  writer.reset()
  for (const { key, value } of records) {
    writer.bytes(key, false)
    writer.bytes(value, false)
  }
  return writer.buffer.subarray(0, writer.offset)
}

export function unpack(packed: Buffer): (StoredRecord | StoredMarker)[] {
  const reader = new Reader(packed)
  const stored: (StoredRecord | StoredMarker)[] = []
  while (reader.remaining > 0) {
    const kind = reader.int8()
    if (kind === Kind.ABORT || kind === Kind.COMMIT) {
      stored.push({
        producerId: reader.bigInt64(),
        producerEpoch: reader.int16(),
        coordinatorEpoch: reader.int32(),
        isCommit: kind === Kind.COMMIT,
      })
    } else {
      stored.push({
        producerId: kind === Kind.TRANSACTIONAL_RECORD ? reader.bigInt64() : null,
        key: reader.nullableBytes(false),
        value: reader.nullableBytes(false),
      })
    }
  }
  return stored
}
