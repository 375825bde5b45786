import type { Logger } from '../../logging/logger.js'
import { isThrottled } from '../../metadata/throttles.js'
import type { AppendResult, LogOffsets } from '../../native/job-result.js'
import { asApiError, ErrorCode } from '../../protocol/errors.js'
import type { EpochEndOffset, PartitionData } from '../../protocol/generated/fetch.js'
import { peerErrorText } from '../../security/peers/peer-errors.js'
import type { LocalTopic } from '../local-topic.js'
import { NO_LEADER_EPOCH, type Partition } from '../partition.js'
import type { Purgatory } from '../purgatory.js'
import type { Throttle } from '../throttle.js'

/** The leader and this broker read the same metadata, so they seldom disagree for long. */
const METADATA_LAG: ReadonlySet<number> = new Set([
  ErrorCode.NOT_LEADER_OR_FOLLOWER,
  ErrorCode.FENCED_LEADER_EPOCH,
  ErrorCode.UNKNOWN_LEADER_EPOCH,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
])
const FIRST_RETRY_DELAY_MS = 5

export interface FollowingServices {
  readonly nodeId: number
  readonly logger: Logger
  readonly purgatory: Purgatory
  readonly throttle: Throttle
  readonly maxBackoffMs: number
  readonly onFailure: (error: unknown) => void
}

/** The fetcher that brings a replica its records. */
export interface FollowingOwner {
  /** Its position must be sent again. */
  noteMove(following: Following): void
  /** It must not be fetched for this long. */
  pause(following: Following, delayMs: number): void
  /** It has finished with one part of a response. */
  noteApplied(): void
}

/** A replica that follows one leader in one epoch. It applies what that leader answers. */
export class Following {
  /** Whether the leader's session has it, so that an answer is meant for this epoch. */
  isInSession = false
  isPaused = false
  isStopped = false
  /** It is paused for the throttle, which may be lifted before the pause is over. */
  private isThrottled = false
  cleanedOffset: number
  private retryDelayMs = FIRST_RETRY_DELAY_MS
  private lastProblem: string | undefined
  private leaderStartOffset = 0
  private isTrimming = false

  constructor(
    readonly topic: LocalTopic,
    readonly partition: Partition,
    readonly leaderEpoch: number,
    /** Of the log's last batch. */
    public lastEpoch: number,
    private readonly owner: FollowingOwner,
    private readonly services: FollowingServices,
  ) {
    this.cleanedOffset = partition.log.cleanedOffset
  }

  /** Calls `owner.noteApplied` once, now or later. */
  apply(data: PartitionData, frame: number): void {
    const { errorCode, divergingEpoch, records } = data
    // A tagged field that was not sent decodes to its default.
    const diverges = divergingEpoch !== undefined && divergingEpoch.endOffset >= 0
    if (errorCode !== ErrorCode.NONE || diverges) {
      this.isInSession = false
      return diverges ? this.truncateTo(divergingEpoch) : this.takeError(data)
    }
    if (records === null || records.length === 0 || !('ref' in records)) {
      this.takeOffsets(data)
      return this.owner.noteApplied()
    }
    this.partition.log.appendReplicated(frame, records, this.leaderEpoch, (result) => {
      if (this.isStopped) this.owner.noteApplied()
      else if (result.errorCode === ErrorCode.NONE) this.noteAppend(result, data, records.length)
      else this.fail(result.failure().message)
    })
  }

  /** How much longer a pause must last. */
  get throttleLeftMs(): number {
    const { throttle, maxBackoffMs } = this.services
    return this.isThrottled ? Math.min(throttle.waitMs, maxBackoffMs) : 0
  }

  /** After retention or compaction, which the leader must hear of. */
  noteCleanup(): void {
    this.cleanedOffset = this.partition.log.cleanedOffset
    this.owner.noteMove(this)
  }

  /** Runs `done` once the log is as durable as its topic demands. Only then may it be reported. */
  whenDurable(done: (isDurable: boolean) => void): void {
    const { partition } = this
    const { failedSyncs } = partition
    const isDurable = () => partition.durableOffset === partition.logEndOffset
    if (isDurable()) return done(true)
    const isReady = () => isDurable() || this.isStopped || partition.failedSyncs !== failedSyncs
    this.services.purgatory.park(
      { isReady, resume: () => done(isDurable()) },
      [partition],
      Infinity,
    )
  }

  private noteAppend(result: AppendResult, data: PartitionData, bytes: number): void {
    const { partition, owner } = this
    partition.logEndOffset = result.logEndOffset
    partition.traffic.replicationBytesIn += bytes
    this.lastEpoch = result.lastEpoch
    partition.flusher.noteAppend(result)
    this.retryDelayMs = FIRST_RETRY_DELAY_MS
    this.lastProblem = undefined
    this.whenDurable((isDurable) => {
      if (this.isStopped) return owner.noteApplied()
      if (!isDurable) return this.fail('its log cannot be synced')
      this.takeOffsets(data)
      const waitMs = this.throttledMs(bytes, data.highWatermark)
      this.isThrottled = waitMs > 0
      if (this.isThrottled) owner.pause(this, this.throttleLeftMs)
      else owner.noteMove(this)
      owner.noteApplied()
    })
  }

  /** A replica that producers may be waiting for is never held back. */
  private throttledMs(bytes: number, leaderHighWatermark: number): number {
    const { throttle, nodeId } = this.services
    if (throttle.bytesPerSecond === Infinity) return 0
    const { topic, partition } = this
    const isInSync =
      partition.logEndOffset >= leaderHighWatermark ||
      topic.image.partitions[partition.index]?.isr.includes(nodeId)
    if (isInSync || !isThrottled(topic.image, partition.index, nodeId, 'follower')) return 0
    throttle.spend(bytes)
    return throttle.waitMs
  }

  private takeOffsets({ highWatermark, logStartOffset, cleanedOffset }: PartitionData): void {
    const { partition } = this
    if (highWatermark > partition.highWatermark) {
      partition.highWatermark = partition.log.setHighWatermark(this.leaderEpoch, highWatermark)
    }
    partition.tombstoneLimit = cleanedOffset ?? 0
    this.leaderStartOffset = logStartOffset
    this.followLogStart()
  }

  private followLogStart(): void {
    const { partition } = this
    const offset = Math.min(this.leaderStartOffset, partition.highWatermark)
    if (offset <= partition.logStartOffset || this.isTrimming || this.isStopped) return
    this.isTrimming = true
    partition
      .trim(partition.log.deleteRecords(this.leaderEpoch, offset))
      .then(
        () => {
          this.isTrimming = false
          this.owner.noteMove(this)
          return this.followLogStart()
        },
        (error: unknown) => {
          this.isTrimming = false
          this.warn(asApiError(error).message)
        },
      )
      .catch(this.services.onFailure)
  }

  private takeError({ errorCode, logStartOffset }: PartitionData): void {
    const { log, logEndOffset } = this.partition
    const isOutOfRange = errorCode === ErrorCode.OFFSET_OUT_OF_RANGE && logStartOffset >= 0
    if (isOutOfRange && (logEndOffset <= logStartOffset || this.lastEpoch === NO_LEADER_EPOCH)) {
      const restart = log.restartAt(this.leaderEpoch, logStartOffset)
      this.cut(restart, "Starting again at the leader's log start")
    } else {
      this.fail(`the leader answers ${peerErrorText(errorCode)}`, METADATA_LAG.has(errorCode))
    }
  }

  /** The logs may part earlier still. The next fetch then finds that (KIP-279). */
  private truncateTo({ epoch, endOffset }: EpochEndOffset): void {
    const { log, logStartOffset, logEndOffset } = this.partition
    const offset = Math.min(endOffset, log.endOfEpoch(epoch)?.endOffset ?? endOffset)
    if (offset < logEndOffset) {
      this.cut(log.truncate(this.leaderEpoch, offset), 'Cut records that the leader lacks')
    } else if (logStartOffset === logEndOffset) {
      this.cut(log.restartAt(this.leaderEpoch, logEndOffset), 'Forgot the epoch of deleted records')
    } else {
      this.fail(`the leader says that the logs part at ${endOffset}, where this one has no record`)
    }
  }

  private cut(job: Promise<LogOffsets>, message: string): void {
    const { partition, owner, services } = this
    const { logEndOffset: oldEndOffset, highWatermark } = partition
    const goOn = (offsets: LogOffsets) => {
      if (this.isStopped) return owner.noteApplied()
      const { logEndOffset } = offsets
      const fields = { ...partition.name, oldEndOffset, logEndOffset }
      if (logEndOffset >= highWatermark) services.logger.info(fields, message)
      else services.logger.warn(fields, 'Cut committed records, which an unclean election has lost')
      this.adopt(offsets)
      owner.pause(this, 0)
      return owner.noteApplied()
    }
    job.then(goOn, (error: unknown) => this.failCut(error)).catch(services.onFailure)
  }

  /** The job may have emptied the log before it failed, and no fetch may claim what is gone. */
  private async failCut(error: unknown): Promise<void> {
    const { message } = asApiError(error)
    if (!this.isStopped) {
      // It fails only for a log that has stopped, or has taken a later role.
      const offsets = await this.partition.log.becomeFollower(this.leaderEpoch).catch(asApiError)
      if (!this.isStopped && 'logEndOffset' in offsets) this.adopt(offsets)
    }
    this.fail(message)
  }

  private adopt(offsets: LogOffsets): void {
    this.partition.adopt(offsets)
    this.lastEpoch = offsets.lastEpoch
    this.cleanedOffset = this.partition.log.cleanedOffset
  }

  private fail(problem: string, isExpected = false): void {
    const { maxBackoffMs } = this.services
    if (!isExpected || this.retryDelayMs >= maxBackoffMs) this.warn(problem)
    this.owner.pause(this, isExpected ? Math.min(this.retryDelayMs, maxBackoffMs) : maxBackoffMs)
    this.retryDelayMs *= 2
    this.partition.checkForDamage()
    this.owner.noteApplied()
  }

  private warn(cause: string): void {
    if (this.isStopped || cause === this.lastProblem) return
    this.lastProblem = cause
    this.services.logger.warn(
      { ...this.partition.name, cause },
      'A replica cannot follow its leader',
    )
  }
}
