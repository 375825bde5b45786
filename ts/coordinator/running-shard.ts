import type { Logger } from '../logging/logger.js'
import type { MetadataImage } from '../metadata/image.js'
import type { StoredMarker, StoredRecord } from '../native/key-values.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { InternalLog } from '../replication/internal-log.js'
import type { Alarm } from '../time/alarm.js'
import { Chain } from '../time/chain.js'
import type { Clock } from '../time/clock.js'
import type { Now, Outcome, Proposal, Reply, ReplyToken } from './outcome.js'
import type { Operation } from './operation.js'
import { RequestToken } from './request-token.js'
import type { Shard, ShardKind } from './shard.js'
import { WriteQueue } from './write-queue.js'

export interface RunningShardOptions<S extends Shard> {
  readonly kind: ShardKind<S>
  readonly index: number
  readonly clock: Clock
  readonly logger: Logger
  readonly log: InternalLog
  /** When it rings, its owner calls `expire`. */
  readonly alarm: Alarm
  readonly onCommit: () => void
  /** The state may be ahead of the log, so the owner must close this shard and load another. */
  readonly onBroken: (error: unknown) => void
}

/** As in Kafka, a failed write gets a code on which clients look for their coordinator again. */
const WRITE_ERRORS = new Map<number, number>([
  [ErrorCode.NOT_ENOUGH_REPLICAS, ErrorCode.COORDINATOR_NOT_AVAILABLE],
  [ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND, ErrorCode.COORDINATOR_NOT_AVAILABLE],
  [ErrorCode.REQUEST_TIMED_OUT, ErrorCode.COORDINATOR_NOT_AVAILABLE],
  [ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, ErrorCode.COORDINATOR_NOT_AVAILABLE],
  [ErrorCode.FENCED_LEADER_EPOCH, ErrorCode.NOT_COORDINATOR],
  [ErrorCode.KAFKA_STORAGE_ERROR, ErrorCode.NOT_COORDINATOR],
  [ErrorCode.NOT_LEADER_OR_FOLLOWER, ErrorCode.NOT_COORDINATOR],
])

/** They wait for one append, so only a disk that hangs lets this many gather. */
const MAX_HELD_STEPS = 10_000

/** Drives one shard: gives it the time, writes its records and sends its replies. */
export class RunningShard<S extends Shard> {
  readonly shard: S
  private readonly writes: WriteQueue
  private readonly unanswered = new Chain<ReplyToken<never>>()
  /** Steps that came while a proposal was unsettled, oldest first. */
  private readonly held: (() => void)[] = []
  private isProposing = false

  constructor(private readonly options: RunningShardOptions<S>) {
    const { kind, index, log, onCommit } = options
    this.shard = kind.create(index, log)
    this.writes = new WriteQueue(log, onCommit, (error, replies) =>
      this.noteFailedWrite(error, replies),
    )
  }

  replay(record: StoredRecord): void {
    this.options.kind.replay(this.shard, record)
  }

  replayMarker(marker: StoredMarker): void {
    this.options.kind.replayMarker?.(this.shard, marker)
  }

  /** Follows the last `replay`. */
  start(image: MetadataImage): void {
    this.step((now) => this.options.kind.start(this.shard, image, now))
  }

  publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): void {
    const onMetadata = this.shard.onMetadata?.bind(this.shard)
    if (onMetadata) this.step((now) => onMetadata(image, changedTopicIds, now))
  }

  expire(): void {
    this.step((now) => this.shard.expire(now))
  }

  run<Response>(operation: Operation<S, Response>): void {
    if (this.writes.isFull || this.held.length >= MAX_HELD_STEPS) {
      return operation.fail(ErrorCode.COORDINATOR_NOT_AVAILABLE)
    }
    const { version, clientId, clientHost } = operation
    const token = new RequestToken(operation, this.unanswered)
    this.step(
      (now) => operation.apply(this.shard, { version, clientId, clientHost, now, token }),
      token,
    )
  }

  /** Fails every request that waits. Resolves when no append is in flight. */
  close(): Promise<void> {
    this.held.length = 0
    for (const token of this.unanswered.values()) this.fail(token, ErrorCode.NOT_COORDINATOR)
    this.options.kind.discard(this.shard)
    return this.writes.close()
  }

  /** For what no request asks. It is not refused when the queue is full. */
  step(decide: (now: Now) => Outcome, token?: ReplyToken<never>): void {
    if (this.isProposing) this.held.push(() => this.stepNow(decide, token))
    else this.stepNow(decide, token)
  }

  private stepNow(decide: (now: Now) => Outcome, token?: ReplyToken<never>): void {
    const { kind, clock, logger, log, alarm, onBroken } = this.options
    let outcome: Outcome
    try {
      this.shard.maxBatchBytes = log.maxBatchBytes
      outcome = decide({ wallMs: clock.wallMs(), monotonicMs: clock.monotonicMs() })
    } catch (error) {
      if (token) this.fail(token, ErrorCode.UNKNOWN_SERVER_ERROR)
      return onBroken(error)
    }
    for (const change of outcome.notes) logger.info({ change }, `A ${kind.subject} changed`)
    const { recordSets, replies, proposal } = outcome
    this.isProposing = proposal !== undefined
    this.writes.add(recordSets, replies)
    if (proposal) this.writes.propose(proposal.write, (code) => this.settle(proposal, code, token))
    alarm.ringBy(this.shard.nextDeadlineMs ?? Infinity)
  }

  private settle(proposal: Proposal, errorCode: number, token?: ReplyToken<never>): void {
    this.stepNow(() => proposal.settle(WRITE_ERRORS.get(errorCode) ?? errorCode), token)
    while (!this.isProposing && this.held.length > 0) this.held.shift()!()
  }

  private noteFailedWrite(error: unknown, replies: readonly Reply[]): void {
    const errorCode = error instanceof ApiError ? WRITE_ERRORS.get(error.code) : undefined
    for (const { token } of replies) this.fail(token, errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR)
    this.options.onBroken(error)
  }

  private fail(token: ReplyToken<never>, errorCode: number): void {
    if (token instanceof RequestToken) token.fail(errorCode)
  }
}
