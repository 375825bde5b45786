// Record batches in any codec, for clients. The packing is crates/binding/src/record_batches.rs's.

import type * as Addon from '#addon'
import { Reader } from '../protocol/reader.js'
import { Writer } from '../protocol/writer.js'

export type BatchOptions = Addon.BatchOptions
export type Compression = BatchOptions['compression']

export interface RecordHeader {
  /** Meant to be UTF-8, but no broker checks that. */
  readonly key: Buffer
  readonly value: Buffer | null
}

export interface RecordContent {
  readonly timestampMs: number
  readonly key: Buffer | null
  readonly value: Buffer | null
  readonly headers: readonly RecordHeader[]
}

export interface StoredRecord extends RecordContent {
  readonly offset: number
}

export interface RecordBatch extends Omit<Addon.DecodedBatch, 'packed'> {
  /** Made one at a time, since there may be millions. It can be walked once. */
  readonly records: Iterable<StoredRecord>
  readonly decodedBytes: number
}

let loaded: typeof Addon | undefined
const addon = (): typeof Addon => (loaded ??= require('#addon'))

/** The most that a record adds to an uncompressed batch. */
export function sizeOf({ key, value, headers }: RecordContent): number {
  let bytes = 36 + (key?.length ?? 0) + (value?.length ?? 0)
  for (const header of headers) bytes += 10 + header.key.length + (header.value?.length ?? 0)
  return bytes
}

export function encodeBatch(records: readonly RecordContent[], options: BatchOptions): Buffer {
  const writer = new Writer(records.reduce((bytes, record) => bytes + sizeOf(record), 0))
  for (const { timestampMs, key, value, headers } of records) {
    writer.int64(timestampMs)
    writer.bytes(key, false)
    writer.bytes(value, false)
    writer.int32(headers.length)
    for (const header of headers) {
      writer.bytes(header.key, false)
      writer.bytes(header.value, false)
    }
  }
  return addon().encodeBatch(writer.buffer.subarray(0, writer.offset), options)
}

/**
 * The batches of a Fetch response, but for a last one that is cut short. Each is checked and
 * decompressed when its turn comes. Throws at one that is damaged or decodes to over 256 MiB.
 */
export function* decodeBatches(bytes: Buffer): Generator<RecordBatch> {
  for (let at = 0; at < bytes.length;) {
    const decoded = addon().decodeBatch(bytes.subarray(at))
    if (decoded === null) return
    const { packed, ...batch } = decoded
    yield { ...batch, records: unpack(packed), decodedBytes: packed.length }
    at += batch.sizeBytes
  }
}

function* unpack(packed: Buffer): Generator<StoredRecord> {
  const reader = new Reader(packed)
  while (reader.remaining > 0) {
    const offset = reader.int64()
    const timestampMs = reader.int64()
    const key = reader.nullableBytes(false)
    const value = reader.nullableBytes(false)
    const headers: RecordHeader[] = []
    for (let left = reader.int32(); left > 0; left--) {
      headers.push({ key: reader.bytes(false), value: reader.nullableBytes(false) })
    }
    yield { offset, timestampMs, key, value, headers }
  }
}
