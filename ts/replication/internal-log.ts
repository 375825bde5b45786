import type { TopicConfig } from '../config/topic-config.js'
import type { AppendResult } from '../native/job-result.js'
import type { KeyValue, StoredMarker, StoredRecord } from '../native/key-values.js'
import type { Marker, VerifiedProducer } from '../native/transactions.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { ACKS_ALL } from '../protocol/field-values.js'
import { DelayedProduce } from './delayed-produce.js'
import type { Partition } from './partition.js'
import type { Purgatory } from './purgatory.js'

export type { KeyValue }

/** Far beyond a healthy sync or replication, and within the time that clients wait for an answer. */
const COMMIT_TIMEOUT_MS = 20_000
/** Replaying this much takes a few milliseconds. */
const READ_BYTES = 128 * 1024

/** A partition as the broker itself uses it, such as a coordinator's, while one leader epoch lasts. */
export class InternalLog {
  readonly leaderEpoch: number
  private batchLimit: { readonly config: TopicConfig; readonly bytes: number } | undefined

  constructor(
    private readonly partition: Partition,
    private readonly purgatory: Purgatory,
  ) {
    this.leaderEpoch = partition.leaderEpoch
  }

  /** Of a whole batch, with its header and its records' framing. */
  get maxBatchBytes(): number {
    const { config } = this.partition
    if (this.batchLimit?.config !== config) {
      const bytes = Math.min(config.get('max.message.bytes'), config.get('segment.bytes'))
      this.batchLimit = { config, bytes }
    }
    return this.batchLimit.bytes
  }

  get logEndOffset(): number {
    return this.partition.logEndOffset
  }

  /**
   * Puts one batch in the local log, as part of a transaction if a producer is given, and gives its
   * last offset. Keep one write in flight, markers included. Rejects with ApiError.
   */
  write(records: readonly KeyValue[], producer?: VerifiedProducer): Promise<number> {
    return this.store((done) => this.partition.appendRecords(records, done, producer))
  }

  /** Like `write`. */
  writeMarker(marker: Marker): Promise<number> {
    return this.store((done) => this.partition.appendMarker(marker, done))
  }

  /** Like `write`, for a whole batch. */
  writeBatch(batch: Buffer): Promise<number> {
    return this.store((done) => this.partition.appendBatch(batch, done))
  }

  /** Gives every record and marker in order, once all are committed. Rejects with ApiError. */
  async read(
    onRecord: (record: StoredRecord) => void,
    onMarker?: (marker: StoredMarker) => void,
  ): Promise<void> {
    const { logStartOffset, logEndOffset } = this.partition
    await this.committed(logEndOffset - 1, true)
    for (let offset = logStartOffset; offset < logEndOffset;) {
      this.checkLeader()
      const { records, nextOffset } = await this.partition.log
        .readRecords(offset, READ_BYTES)
        .catch((error: unknown) => {
          this.partition.checkForDamage()
          throw error
        })
      for (const stored of records) {
        if ('isCommit' in stored) onMarker?.(stored)
        else onRecord(stored)
      }
      offset = nextOffset
    }
  }

  /** Resolves once the high watermark has passed the offset. Rejects with ApiError. */
  committed(lastOffset: number, isPatient = false): Promise<void> {
    const { partition, leaderEpoch } = this
    return new Promise((resolve, reject) => {
      const fail = (errorCode: number) => reject(new ApiError(errorCode))
      const { failedSyncs } = partition
      const batch = {
        partition,
        leaderEpoch,
        failedSyncs,
        lastOffset,
        acks: ACKS_ALL,
        isPatient,
        fail,
      }
      new DelayedProduce([batch], resolve).start(this.purgatory, COMMIT_TIMEOUT_MS)
    })
  }

  private store(append: (done: (result: AppendResult) => void) => void): Promise<number> {
    return new Promise((resolve, reject) => {
      this.checkLeader()
      if (!this.partition.hasMinIsr) throw new ApiError(ErrorCode.NOT_ENOUGH_REPLICAS)
      append((result) => {
        if (result.errorCode === ErrorCode.NONE) resolve(result.lastOffset)
        else reject(new ApiError(result.errorCode, result.failure().message))
      })
    })
  }

  private checkLeader(): void {
    if (this.partition.leaderEpoch !== this.leaderEpoch) {
      throw new ApiError(ErrorCode.NOT_LEADER_OR_FOLLOWER)
    }
  }
}
