// From one partition's part of a Fetch response to the records that a reader may see.

import { messageOf } from '../../logging/error-message.js'
import { decodeBatches, sizeOf } from '../../native/record-batches.js'
import type { PartitionData } from '../../protocol/generated/fetch.js'
import { AbortedFilter } from './aborted-filter.js'
import type { ConsumedRecord, Cursor } from './cursor.js'

/** What a pipe holds. A stop or a rebalance waits for no more than one slice. */
const SLICE_BYTES = 64 * 1024

/** Some records, perhaps none, and where the cursor stands once they have been taken. */
export interface Slice {
  readonly records: readonly ConsumedRecord[]
  readonly nextOffset: number
  readonly leaderEpoch: number
}

/** Gives no more than `recordsMax`. Throws at a damaged batch, after all that came before it. */
export function* slicesOf(
  topic: string,
  data: PartitionData,
  { partition, offset, leaderEpoch, endOffset }: Readonly<Cursor>,
  recordsMax: number,
): Generator<Slice> {
  const filter = new AbortedFilter(data.abortedTransactions)
  let records: ConsumedRecord[] = []
  let bytes = 0
  let left = recordsMax
  let nextOffset = offset
  const cut = (): Slice => {
    const slice = { records, nextOffset: Math.min(nextOffset, endOffset), leaderEpoch }
    records = []
    bytes = 0
    return slice
  }
  try {
    for (const batch of Buffer.isBuffer(data.records) ? decodeBatches(data.records) : []) {
      leaderEpoch = batch.leaderEpoch
      const { hasLogAppendTime } = batch
      const isHidden = filter.isAborted(batch) || batch.isControl
      for (const record of isHidden ? [] : batch.records) {
        // A fetch brings the whole batch in which its offset lies.
        if (record.offset < nextOffset) continue
        if (record.offset >= endOffset) break
        records.push({ partition, hasLogAppendTime, ...record })
        nextOffset = record.offset + 1
        bytes += sizeOf(record)
        if (--left === 0) return yield cut()
        if (bytes >= SLICE_BYTES) yield cut()
      }
      // Compaction may have taken the batch's last records, or all.
      nextOffset = Math.max(nextOffset, batch.nextOffset)
      if (nextOffset >= endOffset) break
      // What is hidden was decompressed too, so the reader gets its chance to stop.
      if (isHidden && (bytes += batch.decodedBytes) >= SLICE_BYTES) yield cut()
    }
  } catch (cause) {
    yield cut()
    const place = `${topic}-${partition} at offset ${nextOffset}`
    throw new Error(`Cannot read ${place}. ${messageOf(cause)}.`, { cause })
  }
  yield cut()
}
