import { setImmediate, setTimeout } from 'node:timers/promises'
import { slicesOf } from '../../../client/consumer/slices.js'
import { sizeOf } from '../../../native/record-batches.js'
import { ErrorCode } from '../../../protocol/errors.js'
import type { PartitionData } from '../../../protocol/generated/fetch.js'
import type { ShownRecord } from '../../contract.js'
import { fetchOnce, RESPONSE_BYTES } from './fetch.js'
import { Merge } from './merge.js'
import { ENDLESS, type Range, rangesAt, type Source } from './ranges.js'
import { BackwardReader, ForwardReader, type PartitionReader } from './readers.js'
import type { Matcher } from './search.js'

/** One request reads until either is spent. Bytes count as fetched or as decompressed, if more. */
const BUDGET_BYTES = 64 * 1024 * 1024
const BUDGET_MS = 1500
/** One that has read so little has mostly waited, and gets longer to make its page worth having. */
const LITTLE_BYTES = 1024 * 1024
const WAITING_BUDGET_MS = 4000
const PARTITION_BYTES_MIN = 16 * 1024
const PARTITION_BYTES_MAX = 1024 * 1024
/** A tail's wait at each leader. A record at one is shown only once the others have answered. */
const TAIL_WAIT_MS = 300
/** Other requests get their turn on the thread this often. */
const TURN_MS = 20

export interface ScanOptions {
  readonly direction: 'forwards' | 'backwards' | 'tail'
  readonly limit: number
  readonly matches: Matcher
}

/** One request's reading of a topic. It leaves in `ranges` what the next has to read. */
export class Scan {
  scannedRecords = 0
  scannedBytes = 0
  /** Those whose leader is missing or in error. */
  readonly unreadable = new Set<number>()
  /** The ends that the leaders told. */
  readonly ends = new Map<number, number>()
  readonly #source: Source
  readonly #isTail: boolean
  readonly #merge: Merge
  readonly #startMs = performance.now()
  /** In the order of their turn. */
  #readers: PartitionReader[]
  #fetchedBytes = 0
  #turnStartMs = performance.now()

  constructor(
    source: Source,
    ranges: readonly Range[],
    { direction, limit, matches }: ScanOptions,
  ) {
    const Reader = direction === 'backwards' ? BackwardReader : ForwardReader
    this.#source = source
    this.#isTail = direction === 'tail'
    this.#merge = new Merge(limit)
    this.#readers = ranges.map((range) => new Reader(range, this.#merge, matches))
  }

  async run(): Promise<ShownRecord[]> {
    for (let hasMoved = false; ;) {
      const readers = this.#readers.filter((reader) => {
        return reader.wantsMore && !this.unreadable.has(reader.range.partition)
      })
      const waitMs: number = this.#isTail && !hasMoved ? TAIL_WAIT_MS : 0
      // Else the page would ask again at once, for as long as the partitions are offline.
      if (readers.length === 0 && waitMs > 0) await setTimeout(waitMs)
      hasMoved = readers.length > 0 && (await this.#round(readers, waitMs))
      const records = this.#merge.settle()
      const isWaiting = this.#isTail && records.length === 0 && readers.length > 0
      if (this.#isSpent || !(hasMoved || isWaiting)) return records
    }
  }

  get #isSpent(): boolean {
    const bytes = Math.max(this.scannedBytes, this.#fetchedBytes)
    const budgetMs = bytes < LITTLE_BYTES ? WAITING_BUDGET_MS : BUDGET_MS
    return bytes >= BUDGET_BYTES || performance.now() - this.#startMs >= budgetMs
  }

  get #isTurnOver(): boolean {
    return performance.now() - this.#turnStartMs >= TURN_MS
  }

  /** A fetch at the very end of a log that has become shorter gets no error, and nothing else. */
  #endsEarly({ partition, to }: Range): boolean {
    return !this.#isTail && (this.ends.get(partition) ?? to) < to
  }

  /** Gives whether another round may bring more. */
  async #round(readers: readonly PartitionReader[], waitMs: number): Promise<boolean> {
    const share = Math.max(PARTITION_BYTES_MIN, Math.floor(RESPONSE_BYTES / readers.length))
    const wanted = readers.map(({ range, stretch, fetchBytes }) => ({
      partition: range.partition,
      fetchOffset: stretch.offset,
      partitionMaxBytes: Math.min(Math.max(share, fetchBytes), PARTITION_BYTES_MAX),
    }))
    const answers = await fetchOnce(this.#source, wanted, waitMs)
    const moved = new Set<PartitionReader>()
    const lost: PartitionReader[] = []
    for (const reader of readers) {
      // The first that can move always does, so that every request gets somewhere.
      if (moved.size > 0 && this.#isSpent) break
      const data = answers.get(reader.range.partition)
      if (data === undefined) continue
      if (data?.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) lost.push(reader)
      else if (data?.errorCode !== ErrorCode.NONE) this.unreadable.add(reader.range.partition)
      else if (this.#read(reader, data)) moved.add(reader)
      else if (this.#endsEarly(reader.range)) lost.push(reader)
      else reader.fetchBytes = 4 * Math.max(reader.fetchBytes, PARTITION_BYTES_MIN)
      if (!this.#isTurnOver) continue
      await setImmediate()
      this.#turnStartMs = performance.now()
    }
    if (lost.length > 0) await this.#fitToLogs(lost)
    // Only the first with records is sure to get a whole batch.
    this.#readers = [...readers.filter((reader) => !moved.has(reader)), ...moved]
    return moved.size + lost.length > 0
  }

  /** Gives whether there was a whole batch. It never yields, so scans hold one batch at most. */
  #read(reader: PartitionReader, data: PartitionData): boolean {
    const { leaders, isolation } = this.#source
    const cursor = { partition: reader.range.partition, leaderEpoch: -1, ...reader.stretch }
    const isCommittedOnly = isolation === 'read_committed'
    this.ends.set(cursor.partition, isCommittedOnly ? data.lastStableOffset : data.highWatermark)
    this.#fetchedBytes += Buffer.isBuffer(data.records) ? data.records.length : 0
    let hasMoved = false
    for (const slice of slicesOf(leaders.name, data, cursor, Infinity)) {
      if (slice.nextOffset === cursor.offset) continue
      hasMoved = true
      this.scannedRecords += slice.records.length
      for (const record of slice.records) this.scannedBytes += sizeOf(record)
      if (!reader.take(slice) || this.#isSpent) break
      // Aborted batches take time and no budget of bytes. The next round goes on after this one.
      if (slice.records.length === 0 && this.#isTurnOver) break
    }
    return hasMoved
  }

  /** Retention has moved a log's start, or an unclean election its end. */
  async #fitToLogs(readers: readonly PartitionReader[]): Promise<void> {
    const partitions = readers.map(({ range }) => range.partition)
    const logs = await rangesAt(this.#source, partitions, { at: 'oldest' })
    const byPartition = new Map(logs.map((log) => [log.partition, log]))
    for (const reader of readers) {
      const { range } = reader
      const log = byPartition.get(range.partition)
      if (log === undefined) {
        this.unreadable.add(range.partition)
        continue
      }
      range.from = Math.min(Math.max(range.from, log.from), log.to)
      if (range.to !== ENDLESS) range.to = Math.min(range.to, log.to)
      reader.restart()
    }
  }
}
