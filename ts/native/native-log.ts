import type {
  ActiveProducer,
  Compaction,
  EpochEnd,
  LogName,
  LogRecovery,
  NativeEngine,
} from '#addon'
import type { TopicConfig } from '../config/topic-config.js'
import type { RecordsRef } from '../protocol/records.js'
import {
  type AppendResult,
  copyOffsets,
  type FoundOffset,
  type LogOffsets,
  type OffsetsResult,
  type ReadResult,
} from './job-result.js'
import { type AppendQueue, Source } from './append-queue.js'
import type { Jobs } from './jobs.js'
import { type KeyValue, pack, type StoredMarker, type StoredRecord, unpack } from './key-values.js'
import { logOptions } from './log-options.js'
import type { BatchTransaction, Marker, Verification, VerifiedProducer } from './transactions.js'

export interface AppendSource {
  /** The request whose bytes hold the records. */
  readonly frame: number
  readonly zstdAllowed: boolean
}

/** The offset at which a read stops. */
export type Isolation = 'highWatermark' | 'lastStable' | 'logEnd'

export interface ReadBounds {
  readonly offset: number
  readonly maxBytes: number
  /** Return the first batch even if it is larger than `maxBytes`. */
  readonly minOneBatch: boolean
  readonly isolation: Isolation
}

/**
 * One partition's log in Rust. A read's `done` runs before `read` returns when the work is too small
 * to hand to an I/O thread. A result is valid only while its callback runs.
 */
export class NativeLog {
  private constructor(
    private readonly native: NativeEngine,
    private readonly jobs: Jobs,
    private readonly appends: AppendQueue,
    private readonly handle: number,
  ) {}

  /** Creates the log, or recovers it. Damage rejects with a DamagedLogError. */
  static open(
    native: NativeEngine,
    jobs: Jobs,
    appends: AppendQueue,
    { topic, partition, topicId }: LogName,
    config: TopicConfig,
  ): Promise<NativeLog> {
    native.openLog(jobs.token, topic, partition, topicId, logOptions(config))
    return jobs.promise((result) => new NativeLog(native, jobs, appends, result.openedLog))
  }

  /** What opening it had to do. */
  get recovery(): LogRecovery {
    return this.native.recoveryOf(this.handle)
  }

  /** A fault in its files has stopped it for good. */
  get isDamaged(): boolean {
    return this.native.isDamaged(this.handle)
  }

  configure(config: TopicConfig): void {
    this.native.configureLog(this.handle, logOptions(config))
  }

  becomeLeader(leaderEpoch: number): Promise<LogOffsets> {
    this.native.becomeLeader(this.jobs.token, this.handle, leaderEpoch)
    return this.jobs.promise(copyOffsets)
  }

  /** Fences older epochs, and a leader's appends and reads. */
  becomeFollower(leaderEpoch: number): Promise<LogOffsets> {
    this.native.becomeFollower(this.jobs.token, this.handle, leaderEpoch)
    return this.jobs.promise(copyOffsets)
  }

  /** To a batch boundary at or below `offset`. Below the log start it acts as `restartAt`. */
  truncate(leaderEpoch: number, offset: number): Promise<LogOffsets> {
    this.native.truncate(this.jobs.token, this.handle, leaderEpoch, offset)
    return this.jobs.promise(copyOffsets)
  }

  /** Empties a follower's log, which then starts at `offset`. */
  restartAt(leaderEpoch: number, offset: number): Promise<LogOffsets> {
    this.native.restartAt(this.jobs.token, this.handle, leaderEpoch, offset)
    return this.jobs.promise(copyOffsets)
  }

  /** Gives the new high watermark, which stays below records that must be synced first. */
  setHighWatermark(leaderEpoch: number, offset: number): number {
    return this.native.setHighWatermark(this.handle, leaderEpoch, offset)
  }

  append(
    { frame, zstdAllowed }: AppendSource,
    records: RecordsRef,
    leaderEpoch: number,
    done: (result: AppendResult) => void,
    verification?: Verification,
  ): void {
    const source = zstdAllowed ? Source.PRODUCER_WITH_ZSTD : Source.PRODUCER
    this.appends.add(this.handle, frame, records, leaderEpoch, source, done, verification)
  }

  /** What a produced batch's header says. Null if it has none, which `append` will refuse. */
  transactionOf({ frame }: AppendSource, records: RecordsRef): BatchTransaction | null {
    return this.native.transactionOf(this.handle, frame, records.ref, records.length)
  }

  /** Behind the appends that came before it. `done` may run before this returns. */
  appendMarker(marker: Marker, leaderEpoch: number, done: (result: AppendResult) => void): void {
    const { jobs, native } = this
    this.appends.flush()
    if (native.appendMarker(jobs.token, this.handle, leaderEpoch, marker, jobs.result.fields)) {
      jobs.deliver(done)
    } else {
      jobs.await(done)
    }
  }

  /** As in `LogOffsets`. */
  get firstUnstableOffset(): number {
    return this.native.firstUnstableOffsetOf(this.handle)
  }

  get oldestTransactionMs(): number | null {
    return this.native.oldestTransactionMs(this.handle)
  }

  /** The leader's batches in a response. It may take only the first few, or none. */
  appendReplicated(
    frame: number,
    records: RecordsRef,
    leaderEpoch: number,
    done: (result: AppendResult) => void,
  ): void {
    this.appends.add(this.handle, frame, records, leaderEpoch, Source.LEADER, done)
  }

  /**
   * One batch of a coordinator's own records. With a producer, it is part of that one's transaction.
   * `done` may run before this returns.
   */
  appendRecords(
    records: readonly KeyValue[],
    epoch: number,
    done: (result: AppendResult) => void,
    producer?: VerifiedProducer,
  ): void {
    const { jobs, native, handle } = this
    if (
      native.appendRecords(jobs.token, handle, epoch, pack(records), jobs.result.fields, producer)
    ) {
      jobs.deliver(done)
    } else {
      jobs.await(done)
    }
  }

  /** A producer's batch that came in no request. */
  appendBatch(batch: Buffer, leaderEpoch: number, done: (result: AppendResult) => void): void {
    this.native.appendBatch(this.jobs.token, this.handle, leaderEpoch, batch)
    this.jobs.await(done)
  }

  /** Decodes whole batches from `offset` on, at least one. */
  async readRecords(
    offset: number,
    maxBytes: number,
  ): Promise<{ records: (StoredRecord | StoredMarker)[]; nextOffset: number }> {
    this.native.readRecords(this.jobs.token, this.handle, offset, maxBytes)
    const { packed, nextOffset } = await this.jobs.promise(() => this.native.recordsRead())
    return { records: unpack(packed), nextOffset }
  }

  get sizeBytes(): number {
    return this.native.sizeOf(this.handle)
  }

  producers(): Promise<ActiveProducer[]> {
    this.native.listProducers(this.jobs.token, this.handle)
    return this.jobs.promise(() => this.native.listedProducers())
  }

  /** Puts everything appended so far on the disk. */
  sync(done: (result: OffsetsResult) => void): void {
    this.native.sync(this.jobs.token, this.handle)
    this.jobs.await(done)
  }

  read(bounds: ReadBounds, leaderEpoch: number, done: (result: ReadResult) => void): void {
    const { jobs } = this
    const { isolation } = bounds
    const inline = this.native.read(
      jobs.token,
      this.handle,
      leaderEpoch,
      bounds.offset,
      bounds.maxBytes,
      bounds.minOneBatch,
      isolation === 'highWatermark' ? 0 : isolation === 'lastStable' ? 1 : 2,
      jobs.result.fields,
    )
    if (inline) jobs.deliver(done)
    else jobs.await(done)
  }

  releaseRange(range: RecordsRef): void {
    if (range.length > 0) this.native.releaseRange(range.ref)
  }

  /** Releases it too. */
  copyRange(range: RecordsRef): Buffer {
    return range.length > 0 ? this.native.copyRange(range.ref) : Buffer.alloc(0)
  }

  /** Finds the first record at or after `timestampMs`, or else the record with the latest time. */
  findOffset(timestampMs: number | undefined, done: (result: FoundOffset) => void): void {
    this.native.findOffset(this.jobs.token, this.handle, timestampMs)
    this.jobs.await(done)
  }

  get startOffset(): number {
    return this.native.logStartOf(this.handle)
  }

  /** Resolves once the new start is durable. */
  deleteRecords(leaderEpoch: number, offset: number): Promise<void> {
    this.native.deleteRecords(this.jobs.token, this.handle, leaderEpoch, offset)
    return this.jobs.promise(() => undefined)
  }

  get isRetentionDue(): boolean {
    return this.native.isRetentionDue(this.handle)
  }

  enforceRetention(): Promise<void> {
    this.native.enforceRetention(this.jobs.token, this.handle)
    return this.jobs.promise(() => undefined)
  }

  /** Higher for a dirtier log, and null when no compaction is due. */
  get compactionPriority(): number | null {
    return this.native.compactionPriority(this.handle)
  }

  /** Compaction has left nothing superseded below it. */
  get cleanedOffset(): number {
    return this.native.cleanedOffsetOf(this.handle)
  }

  /** Only tombstones below `offset` may go. Until this is called, there is no limit. */
  setTombstoneLimit(offset: number): void {
    this.native.setTombstoneLimit(this.handle, offset)
  }

  compact(mapBytes: number): Promise<Compaction> {
    this.native.compact(this.jobs.token, this.handle, mapBytes)
    return this.jobs.promise(() => this.native.lastCompaction())
  }

  /** Jobs that have begun still end, but nothing more may be asked of it. */
  forget(): void {
    this.native.forgetLog(this.handle)
  }

  epochOfOffset(offset: number): number | null {
    return this.native.epochOfOffset(this.handle, offset)
  }

  /** The largest epoch at or below `leaderEpoch`, and the offset at which it ends. */
  endOfEpoch(leaderEpoch: number): EpochEnd | null {
    return this.native.endOfEpoch(this.handle, leaderEpoch)
  }
}
