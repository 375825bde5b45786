import type { KeyValue } from '../native/key-values.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { ACKS_ALL, DelayedProduce } from './delayed-produce.js'
import type { Partition } from './partition.js'
import type { Purgatory } from './purgatory.js'

export type { KeyValue }

/** Far beyond a healthy sync or replication, and within the time that clients wait for an answer. */
const COMMIT_TIMEOUT_MS = 20_000
/** Replaying this much takes a few milliseconds. */
const READ_BYTES = 128 * 1024

/** A coordinator's partition of an internal topic, for as long as one leader epoch lasts. */
export class InternalLog {
  readonly leaderEpoch: number

  constructor(
    private readonly partition: Partition,
    private readonly purgatory: Purgatory,
  ) {
    this.leaderEpoch = partition.leaderEpoch
  }

  /** Of a whole batch, with its header and its records' framing. */
  get maxBatchBytes(): number {
    const { config } = this.partition
    return Math.min(config.get('max.message.bytes'), config.get('segment.bytes'))
  }

  /** Writes one batch with acks=all. Keep one in flight. Rejects with ApiError. */
  async append(records: readonly KeyValue[]): Promise<void> {
    this.checkLeader()
    if (!this.partition.hasMinIsr) throw new ApiError(ErrorCode.NOT_ENOUGH_REPLICAS)
    const lastOffset = await new Promise<number>((resolve, reject) => {
      this.partition.appendRecords(records, (result) => {
        if (result.errorCode === ErrorCode.NONE) resolve(result.lastOffset)
        else reject(new ApiError(result.errorCode, result.failure().message))
      })
    })
    await this.committed(lastOffset)
  }

  /** Gives every record in order, once all are committed. Rejects with ApiError. */
  async read(onRecord: (record: KeyValue) => void): Promise<void> {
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
      for (const record of records) onRecord(record)
      offset = nextOffset
    }
  }

  private committed(lastOffset: number, isPatient = false): Promise<void> {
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

  private checkLeader(): void {
    if (this.partition.leaderEpoch !== this.leaderEpoch) {
      throw new ApiError(ErrorCode.NOT_LEADER_OR_FOLLOWER)
    }
  }
}
