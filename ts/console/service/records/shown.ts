import type { ConsumedRecord } from '../../../client/consumer/cursor.js'
import type { Bytes, ShownRecord } from '../../contract.js'

export interface Cuts {
  readonly fieldBytes: number
  readonly headerBytes: number
  readonly headers: number
}

export const IN_LIST: Cuts = { fieldBytes: 2048, headerBytes: 256, headers: 16 }
export const UNCUT: Cuts = { fieldBytes: Infinity, headerBytes: Infinity, headers: 10_000 }

/** It keeps none of the batch's memory. */
export function shown(record: ConsumedRecord, cuts: Cuts): ShownRecord {
  const { partition, offset, timestampMs, hasLogAppendTime } = record
  let isCut = record.headers.length > cuts.headers
  const cut = (bytes: Buffer, bytesMax: number): Bytes => {
    isCut ||= bytes.length > bytesMax
    const base64 = bytes.toString('base64', 0, Math.min(bytes.length, bytesMax))
    return { base64, sizeBytes: bytes.length }
  }
  const key = record.key && cut(record.key, cuts.fieldBytes)
  const value = record.value && cut(record.value, cuts.fieldBytes)
  const headers = record.headers.slice(0, cuts.headers).map((header) => ({
    key: cut(header.key, cuts.headerBytes),
    value: header.value && cut(header.value, cuts.headerBytes),
  }))
  const headerCount = record.headers.length
  return {
    partition,
    offset,
    timestampMs,
    hasLogAppendTime,
    key,
    value,
    headers,
    headerCount,
    isCut,
  }
}
