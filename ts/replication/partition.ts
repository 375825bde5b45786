import type { TopicConfig } from '../config/topic-config.js'
import type { PartitionImage } from '../metadata/image.js'
import type { AppendResult } from '../native/job-result.js'
import type { KeyValue } from '../native/key-values.js'
import type { AppendSource, NativeLog } from '../native/native-log.js'
import { ErrorCode } from '../protocol/errors.js'
import type { RecordsRef } from '../protocol/records.js'
import type { Clock } from '../time/clock.js'
import { LogFlusher } from './log-flusher.js'
import type { ParkedOperation, Purgatory, Watched } from './purgatory.js'

/** In a request, it asks for no check. As a partition's epoch, it says that another broker leads. */
export const NO_LEADER_EPOCH = -1

/** The largest value of Kafka's, which for `flush.ms` means never. */
const NEVER_MS = 2 ** 63

export interface PartitionServices {
  readonly nodeId: number
  readonly clock: Clock
  readonly purgatory: Purgatory
  /** Stops the broker over a broken invariant. */
  readonly onFailure: (error: unknown) => void
}

/** This broker's replica of a partition: its log, its leadership and its high watermark. */
export class Partition implements Watched {
  readonly waiters = new Set<ParkedOperation>()
  leaderEpoch = NO_LEADER_EPOCH
  logStartOffset = 0
  logEndOffset = 0
  /** Everything below it is on every in-sync replica. Consumers read no further. */
  highWatermark = 0
  /** Its topic has been deleted, and nothing may be asked of its log. */
  isClosed = false
  private isr: readonly number[] = []
  private replicaCount = 1
  private minInSyncReplicas = 1
  private readonly flusher: LogFlusher

  constructor(
    readonly log: NativeLog,
    public config: TopicConfig,
    private readonly services: PartitionServices,
  ) {
    this.flusher = new LogFlusher(log, services.clock, () => this.noteProgress())
    this.readConfig()
  }

  /** Brings the replica in line with the metadata. */
  async reconcile(state: PartitionImage, config: TopicConfig): Promise<void> {
    if (config !== this.config) {
      this.config = config
      this.log.configure(config)
      this.readConfig()
    }
    this.isr = state.isr
    this.replicaCount = state.replicas.length
    const leads = state.leader === this.services.nodeId
    if (!leads || state.leaderEpoch !== this.leaderEpoch) {
      this.leaderEpoch = NO_LEADER_EPOCH
      this.services.purgatory.noteChange(this)
      if (!leads) return
      const offsets = await this.log.becomeLeader(state.leaderEpoch)
      this.leaderEpoch = state.leaderEpoch
      this.logStartOffset = offsets.logStartOffset
      this.logEndOffset = offsets.logEndOffset
      this.highWatermark = offsets.highWatermark
    }
    this.noteProgress()
  }

  close(): void {
    this.isClosed = true
    this.leaderEpoch = NO_LEADER_EPOCH
    this.flusher.stop()
    this.log.forget()
    this.services.purgatory.noteChange(this)
  }

  /** Follows a job that removes records. One that fails may still have moved the log start. */
  async trim<Result>(job: Promise<Result>): Promise<Result> {
    try {
      return await job
    } finally {
      if (!this.isClosed) this.logStartOffset = this.log.startOffset
    }
  }

  /** The error for a client that takes `leaderEpoch` to be current, or NONE if it is served here. */
  checkLeader(leaderEpoch: number): number {
    if (this.leaderEpoch === NO_LEADER_EPOCH) return ErrorCode.NOT_LEADER_OR_FOLLOWER
    if (leaderEpoch === NO_LEADER_EPOCH || leaderEpoch === this.leaderEpoch) return ErrorCode.NONE
    return leaderEpoch < this.leaderEpoch
      ? ErrorCode.FENCED_LEADER_EPOCH
      : ErrorCode.UNKNOWN_LEADER_EPOCH
  }

  get hasMinIsr(): boolean {
    return this.isr.length >= Math.min(this.minInSyncReplicas, this.replicaCount)
  }

  /** Everything below it may be acknowledged to a producer with acks=1. */
  get durableOffset(): number {
    return this.flusher.durableOffset(this.logEndOffset)
  }

  /** Rises whenever a sync fails, so that those who waited for it can tell. */
  get failedSyncs(): number {
    return this.flusher.failures
  }

  /** No transaction can be open, so nothing holds it below the high watermark. */
  get lastStableOffset(): number {
    return this.highWatermark
  }

  /** The offset that a consumer may read up to. */
  visibleOffset(readCommitted: boolean): number {
    return readCommitted ? this.lastStableOffset : this.highWatermark
  }

  append(source: AppendSource, records: RecordsRef, done: (result: AppendResult) => void): void {
    this.log.append(source, records, this.leaderEpoch, this.afterAppend(done))
  }

  appendRecords(records: readonly KeyValue[], done: (result: AppendResult) => void): void {
    this.log.appendRecords(records, this.leaderEpoch, this.afterAppend(done))
  }

  private afterAppend(done: (result: AppendResult) => void): (result: AppendResult) => void {
    const { leaderEpoch } = this
    return (result) => {
      if (result.errorCode === ErrorCode.NONE && leaderEpoch === this.leaderEpoch) {
        this.flusher.noteAppend(result)
        // Not the result's log end: that may cover an append whose result, and with it the demand
        // for a sync, has yet to arrive from an I/O thread.
        this.logEndOffset = Math.max(this.logEndOffset, result.lastOffset + 1)
        this.noteProgress()
      }
      done(result)
    }
  }

  private noteProgress(): void {
    this.advanceHighWatermark()
    this.services.purgatory.noteChange(this)
  }

  /** To the lowest offset that any in-sync replica has reached. Only this one reports any. */
  private advanceHighWatermark(): void {
    if (this.leaderEpoch === NO_LEADER_EPOCH || !this.hasMinIsr) return
    let lowest = this.durableOffset
    for (const replica of this.isr) {
      if (replica !== this.services.nodeId) lowest = Math.min(lowest, this.highWatermark)
    }
    if (lowest <= this.highWatermark) return
    this.highWatermark = this.log.setHighWatermark(this.leaderEpoch, lowest)
    // `flush.messages` has become 1 since those records were appended.
    if (this.highWatermark < lowest) this.flusher.require(lowest)
  }

  private readConfig(): void {
    const flushMs = this.config.get('flush.ms')
    this.flusher.flushMs = flushMs >= NEVER_MS ? Infinity : flushMs
    this.minInSyncReplicas = this.config.get('min.insync.replicas')
  }
}
