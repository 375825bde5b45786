import type { LogFailure, NativeEngine } from '#addon'
import type { RecordsRef } from '../protocol/records.js'
import type { AbortedTransaction } from './transactions.js'

export interface LogOffsets {
  readonly logStartOffset: number
  readonly logEndOffset: number
  readonly highWatermark: number
  readonly lastStableOffset: number
  /** Everything below it is on the disk. */
  readonly syncedOffset: number
  /** The leader epoch of the last batch, or -1. */
  readonly lastEpoch: number
  /** Where the first transaction begins that is open or whose marker is not committed, or -1. */
  readonly firstUnstableOffset: number
}

/** Unless `errorCode` is NONE, only `failure` means anything. */
export interface Outcome {
  readonly errorCode: number
  failure(): LogFailure
}

export interface OffsetsResult extends Outcome, LogOffsets {}

export interface AppendResult extends OffsetsResult {
  readonly baseOffset: number
  readonly lastOffset: number
  readonly logAppendTimeMs: number
  /** The batch must be synced before it is acknowledged. */
  readonly syncDue: boolean
  /** The end of the batches that were written with it, for which `syncDue` speaks too. */
  readonly writeEndOffset: number
}

export interface ReadResult extends OffsetsResult {
  /** Unless it is empty, it must be sent in a response or released. */
  range(): RecordsRef
  /** A later segment has more that this read could have returned. */
  readonly stoppedAtSegmentEnd: boolean
  /** For `lastStable`, those in the range and maybe a few later ones. Ask only once. */
  abortedTransactions(): AbortedTransaction[]
}

/** All three are -1 when no record matches. */
export interface FoundOffset extends Outcome {
  readonly foundOffset: number
  readonly foundTimestampMs: number
  readonly foundLeaderEpoch: number
}

export const RESULT_FIELDS = 13

/**
 * A view of the array that crates/binding/src/engine/results.rs fills. There is one for all jobs,
 * so it is valid only until the next call into the engine.
 */
export class JobResult implements AppendResult, ReadResult, FoundOffset {
  readonly fields: Float64Array
  /** Where the row that it shows begins. */
  start = 0

  constructor(
    private readonly native: NativeEngine,
    rows = 1,
  ) {
    this.fields = new Float64Array(rows * RESULT_FIELDS)
  }

  /** For a row whose result comes as a job's. */
  get isPending(): boolean {
    return Number.isNaN(this.field(0))
  }

  get errorCode(): number {
    return this.field(0) | 0
  }
  get logStartOffset(): number {
    return this.field(1)
  }
  get logEndOffset(): number {
    return this.field(2)
  }
  get highWatermark(): number {
    return this.field(3)
  }
  get lastStableOffset(): number {
    return this.field(4)
  }
  get syncedOffset(): number {
    return this.field(5)
  }
  get lastEpoch(): number {
    return this.field(6) | 0
  }
  get firstUnstableOffset(): number {
    return this.field(7)
  }

  get openedLog(): number {
    return this.field(8) | 0
  }

  get baseOffset(): number {
    return this.field(8)
  }
  get lastOffset(): number {
    return this.field(9)
  }
  get logAppendTimeMs(): number {
    return this.field(10)
  }
  get syncDue(): boolean {
    return this.field(11) === 1
  }
  get writeEndOffset(): number {
    return this.field(12)
  }

  get foundOffset(): number {
    return this.field(8)
  }
  get foundTimestampMs(): number {
    return this.field(9)
  }
  get foundLeaderEpoch(): number {
    return this.field(10) | 0
  }

  get stoppedAtSegmentEnd(): boolean {
    return this.field(10) === 1
  }
  range(): RecordsRef {
    return { ref: this.field(8) | 0, length: this.field(9) | 0 }
  }
  abortedTransactions(): AbortedTransaction[] {
    return this.field(11) === 0 ? [] : this.native.abortedTransactions()
  }

  failure(): LogFailure {
    return this.native.lastFailure()
  }

  private field(index: number): number {
    return this.fields[this.start + index] ?? Number.NaN
  }
}

/** For a caller that keeps them beyond the next call into the engine. */
export function copyOffsets(offsets: LogOffsets): LogOffsets {
  return {
    logStartOffset: offsets.logStartOffset,
    logEndOffset: offsets.logEndOffset,
    highWatermark: offsets.highWatermark,
    lastStableOffset: offsets.lastStableOffset,
    syncedOffset: offsets.syncedOffset,
    lastEpoch: offsets.lastEpoch,
    firstUnstableOffset: offsets.firstUnstableOffset,
  }
}
