import type { TopicConfig } from '../config/topic-config.js'
import type { PartitionImage } from '../metadata/image.js'
import { effectiveMinIsr } from '../metadata/min-isr.js'
import type { Traffic } from '../metrics/traffic.js'
import type { AppendResult, LogOffsets } from '../native/job-result.js'
import type { KeyValue } from '../native/key-values.js'
import type { AppendSource, NativeLog } from '../native/native-log.js'
import type { Marker, Verification, VerifiedProducer } from '../native/transactions.js'
import { ErrorCode } from '../protocol/errors.js'
import type { RecordsRef } from '../protocol/records.js'
import type { Clock } from '../time/clock.js'
import type { PartitionId } from './controller-link.js'
import type { Follower, FollowerPosition } from './leader/follower.js'
import { type IsrRules, IsrTracker } from './leader/isr-tracker.js'
import { LogFlusher } from './log-flusher.js'
import { type Purgatory, Waiters, type Watched } from './purgatory.js'

/** In a request, it asks for no check. As a partition's epoch, it says that another broker leads. */
export const NO_LEADER_EPOCH = -1

/** A control batch with its one record. */
const MARKER_BYTES = 78

/** For a client that names no epoch: the log has taken a new role while its job was queued. */
export function unfenced(errorCode: number): number {
  return errorCode === ErrorCode.FENCED_LEADER_EPOCH ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode
}

export interface PartitionServices extends IsrRules {
  readonly clock: Clock
  readonly purgatory: Purgatory
  /** The partition's tracker has a proposal for the controller. */
  onProposal(partition: Partition): void
  onDamage(partition: Partition): void
}

export interface ReplicaId extends PartitionId {
  readonly topic: string
  /** The topic's, which outlives a replica that moves away. */
  readonly traffic: Traffic
}

/** This broker's replica of a partition: its log, its leadership and its high watermark. */
export class Partition implements Watched, PartitionId {
  readonly topicId: string
  readonly index: number
  /** For log lines. */
  readonly name: { readonly topic: string; readonly partition: number }
  readonly traffic: Traffic
  readonly waiters = new Waiters()
  readonly flusher: LogFlusher
  leaderEpoch = NO_LEADER_EPOCH
  logStartOffset = 0
  logEndOffset = 0
  /** Everything below it is on every in-sync replica. Consumers read no further. */
  highWatermark = 0
  /** Every replica has compacted its log up to here, so no deleted key below can come back. */
  tombstoneLimit = 0
  hasMinIsr = false
  /** Set while this broker leads and the partition has other replicas. */
  tracker: IsrTracker | undefined
  /** Nothing more may be asked of its log. */
  isClosed = false
  /** As in `LogOffsets`, while this broker leads. */
  private firstUnstableOffset = -1
  private epochStartOffset = 0
  private deposedEpoch = NO_LEADER_EPOCH

  constructor(
    { topic, topicId, index, traffic }: ReplicaId,
    readonly log: NativeLog,
    public config: TopicConfig,
    private readonly services: PartitionServices,
  ) {
    this.topicId = topicId
    this.index = index
    this.traffic = traffic
    this.name = { topic, partition: index }
    this.flusher = new LogFlusher(log, services.clock, () => this.noteProgress())
    this.flusher.configure(config)
  }

  configure(config: TopicConfig): void {
    if (config === this.config) return
    this.config = config
    this.log.configure(config)
    this.flusher.configure(config)
  }

  /** For a state in which this broker is the leader. */
  async lead(state: PartitionImage): Promise<void> {
    if (state.leaderEpoch === this.deposedEpoch) return
    if (state.leaderEpoch !== this.leaderEpoch) {
      this.resign()
      const offsets = await this.log.becomeLeader(state.leaderEpoch)
      if (this.isClosed) return
      this.adopt(offsets)
      this.leaderEpoch = state.leaderEpoch
      this.epochStartOffset = offsets.logEndOffset
    }
    const nowMs = this.services.clock.monotonicMs()
    this.tracker?.update(state, nowMs)
    if (state.replicas.length === 1) {
      this.tracker = undefined
    } else if (this.tracker === undefined) {
      this.tracker = new IsrTracker(state, this.epochStartOffset, this.services, nowMs)
      this.tombstoneLimit = 0
    }
    const minIsr = effectiveMinIsr(state, this.config.get('min.insync.replicas'))
    this.hasMinIsr = state.isr.length >= minIsr
    this.noteProgress()
  }

  /** Fails the requests that wait for this leadership. */
  resign(): void {
    this.leaderEpoch = NO_LEADER_EPOCH
    this.tracker?.close()
    this.tracker = undefined
    this.services.purgatory.noteChange(this)
  }

  /** For good: a new tracker would not wait for a replica that a lost request has admitted. */
  noteDeposed(): void {
    this.deposedEpoch = this.leaderEpoch
    this.resign()
  }

  close(): void {
    this.isClosed = true
    this.resign()
    this.flusher.stop()
    this.log.forget()
  }

  /** Takes the log's offsets after a change of role or a truncation. */
  adopt(offsets: LogOffsets): void {
    this.logStartOffset = offsets.logStartOffset
    this.logEndOffset = offsets.logEndOffset
    this.highWatermark = offsets.highWatermark
    this.firstUnstableOffset = offsets.firstUnstableOffset
    this.flusher.restartFrom(offsets)
  }

  /** Follows a job that removes records. One that fails may still have moved the log start. */
  async trim<Result>(job: Promise<Result>): Promise<Result> {
    try {
      return await job
    } catch (error) {
      this.checkForDamage()
      throw error
    } finally {
      if (!this.isClosed) this.logStartOffset = this.log.startOffset
      this.tellFollowersOfOffsets()
    }
  }

  /** After the log has failed a call. */
  checkForDamage(): void {
    if (!this.isClosed && this.log.isDamaged) this.services.onDamage(this)
  }

  /** The error for a client that takes `leaderEpoch` to be current, or NONE if it is served here. */
  checkLeader(leaderEpoch: number): number {
    if (this.leaderEpoch === NO_LEADER_EPOCH) return ErrorCode.NOT_LEADER_OR_FOLLOWER
    if (leaderEpoch === NO_LEADER_EPOCH || leaderEpoch === this.leaderEpoch) return ErrorCode.NONE
    return leaderEpoch < this.leaderEpoch
      ? ErrorCode.FENCED_LEADER_EPOCH
      : ErrorCode.UNKNOWN_LEADER_EPOCH
  }

  /** Whether the last leader may have shown consumers a higher one (KIP-207). */
  get isHighWatermarkStale(): boolean {
    return this.tracker !== undefined && this.highWatermark < this.epochStartOffset
  }

  /** Everything below it may be acknowledged to a producer with acks=1. */
  get durableOffset(): number {
    return this.flusher.durableOffset(this.logEndOffset)
  }

  /** Rises whenever a sync fails, so that those who waited for it can tell. */
  get failedSyncs(): number {
    return this.flusher.failures
  }

  /** Below it, the marker of every transaction is committed. Only a leader keeps it up to date. */
  get lastStableOffset(): number {
    const { firstUnstableOffset, highWatermark } = this
    if (firstUnstableOffset < 0) return highWatermark
    return Math.min(highWatermark, Math.max(firstUnstableOffset, this.logStartOffset))
  }

  /** The wall clock when the oldest open transaction began here, if this broker leads. */
  get oldestTransactionMs(): number | null {
    const mayHaveAny = this.leaderEpoch !== NO_LEADER_EPOCH && this.firstUnstableOffset >= 0
    return mayHaveAny ? this.log.oldestTransactionMs : null
  }

  /** The offset that a consumer may read up to. */
  visibleOffset(readCommitted: boolean): number {
    return readCommitted ? this.lastStableOffset : this.highWatermark
  }

  /** A transactional batch needs a verification. */
  append(
    source: AppendSource,
    records: RecordsRef,
    done: (result: AppendResult) => void,
    verification?: Verification,
  ): void {
    const afterAppend = this.afterAppend(records.length, done)
    this.log.append(source, records, this.leaderEpoch, afterAppend, verification)
  }

  /** `done` may run before this returns. */
  appendMarker(marker: Marker, done: (result: AppendResult) => void): void {
    this.log.appendMarker(marker, this.leaderEpoch, this.afterAppend(MARKER_BYTES, done))
  }

  appendRecords(
    records: readonly KeyValue[],
    done: (result: AppendResult) => void,
    producer?: VerifiedProducer,
  ): void {
    let bytes = 0
    for (const { key, value } of records) bytes += (key?.length ?? 0) + (value?.length ?? 0)
    this.log.appendRecords(records, this.leaderEpoch, this.afterAppend(bytes, done), producer)
  }

  appendBatch(batch: Buffer, done: (result: AppendResult) => void): void {
    this.log.appendBatch(batch, this.leaderEpoch, this.afterAppend(batch.length, done))
  }

  noteFollowerFetch(follower: Follower, position: FollowerPosition, nowMs: number): void {
    follower.noteFetch(position, this.logEndOffset, nowMs)
    if (this.tracker?.considerJoin(follower, this, nowMs)) this.services.onProposal(this)
    this.noteProgress()
  }

  /** For what time or the brokers' states change: who is in sync, and who is waited for. */
  reviewIsr(nowMs: number): void {
    if (this.tracker === undefined || this.tracker.isAtRest(this)) return
    if (this.tracker.review(this, nowMs)) this.services.onProposal(this)
    if (this.highWatermark < this.logEndOffset) this.noteProgress()
  }

  /** Before a compaction. A follower keeps the limit that its leader last sent. */
  renewTombstoneLimit(): void {
    if (this.leaderEpoch !== NO_LEADER_EPOCH) {
      const cleaned = this.tracker?.followers.map(({ cleanedOffset }) => cleanedOffset)
      this.tombstoneLimit =
        cleaned === undefined ? this.logEndOffset : Math.min(this.log.cleanedOffset, ...cleaned)
      this.tellFollowersOfOffsets()
    }
    this.log.setTombstoneLimit(this.tombstoneLimit)
  }

  noteProgress(): void {
    this.advanceHighWatermark()
    this.services.purgatory.noteChange(this)
  }

  private afterAppend(
    bytes: number,
    done: (result: AppendResult) => void,
  ): (result: AppendResult) => void {
    const { leaderEpoch } = this
    return (result) => {
      const { errorCode } = result
      if (errorCode === ErrorCode.NONE) {
        this.traffic.messagesIn += result.lastOffset - result.baseOffset + 1
        this.traffic.bytesIn += bytes
        if (leaderEpoch === this.leaderEpoch) this.noteAppend(result)
      }
      done(result)
      if (errorCode === ErrorCode.KAFKA_STORAGE_ERROR) this.checkForDamage()
    }
  }

  private noteAppend(result: AppendResult): void {
    const previousEndOffset = this.logEndOffset
    this.flusher.noteAppend(result)
    // A result from an I/O thread may be older than the high watermark, so the log is asked.
    if (result.firstUnstableOffset >= 0 && this.firstUnstableOffset < 0) {
      this.firstUnstableOffset = this.log.firstUnstableOffset
    }
    // Not the result's log end: that may cover an append whose result, and with it the demand
    // for a sync, has yet to arrive from an I/O thread.
    this.logEndOffset = Math.max(previousEndOffset, result.writeEndOffset)
    if (this.logEndOffset === previousEndOffset) return
    if (this.tracker === undefined) return this.noteProgress()
    let isAhead = true
    for (const follower of this.tracker.followers) {
      follower.noteAppend(previousEndOffset)
      if (follower.isInMaximalIsr && follower.logEndOffset <= this.highWatermark) isAhead = false
    }
    if (isAhead) this.noteProgress()
  }

  private advanceHighWatermark(): void {
    if (this.leaderEpoch === NO_LEADER_EPOCH || !this.hasMinIsr) return
    const { tracker, services } = this
    const replicated = tracker?.replicatedOffset(this, services.clock.monotonicMs()) ?? Infinity
    const lowest = Math.min(this.durableOffset, replicated)
    if (lowest <= this.highWatermark) return
    this.highWatermark = this.log.setHighWatermark(this.leaderEpoch, lowest)
    if (this.firstUnstableOffset >= 0) this.firstUnstableOffset = this.log.firstUnstableOffset
    // `flush.messages` has become 1 since those records were appended.
    if (this.highWatermark < lowest) this.flusher.require(lowest)
    this.tellFollowersOfOffsets()
  }

  private tellFollowersOfOffsets(): void {
    if (this.tracker !== undefined)
      for (const { link } of this.tracker.followers) link?.noteOffsets()
  }
}
