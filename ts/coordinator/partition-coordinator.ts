import type { Logger } from '../logging/logger.js'
import type { MetadataImage } from '../metadata/image.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { InternalLog } from '../replication/internal-log.js'
import type { ReplicaManager } from '../replication/replica-manager.js'
import { Alarm } from '../time/alarm.js'
import type { Clock } from '../time/clock.js'
import { UnreadableRecordError } from './errors.js'
import type { Operation } from './operation.js'
import type { Now, Outcome } from './outcome.js'
import type * as Running from './running-shard.js'
import type { Shard, ShardKind } from './shard.js'
import { WaitingRoom } from './waiting-room.js'

const FIRST_RETRY_DELAY_MS = 50
/** Below MAX_LOAD_WAIT_MS, so that offsets can still be read while the disk is full. */
const MAX_RETRY_DELAY_MS = 2000

/** No fault of the log's: its leader has moved, or too few replicas are in sync for now. */
const REPLICATION_ERRORS = new Set<number>([
  ErrorCode.NOT_LEADER_OR_FOLLOWER,
  ErrorCode.FENCED_LEADER_EPOCH,
  ErrorCode.NOT_ENOUGH_REPLICAS,
  ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND,
])

export interface CoordinatorServices {
  readonly clock: Clock
  readonly logger: Logger
  readonly replicas: Pick<ReplicaManager, 'internalLog'>
  readonly onFailure: (error: unknown) => void
}

type State<S extends Shard> =
  | { readonly name: 'loading' }
  /** The log is empty and nobody has asked for anything, so there is no shard yet. */
  | { readonly name: 'vacant'; readonly log: InternalLog }
  | { readonly name: 'running'; readonly shard: Running.RunningShard<S> }
  /** After a failed read or write. */
  | { readonly name: 'resting'; readonly retryAtMs: number }
  | { readonly name: 'offline'; readonly retryAtMs: number }
  | { readonly name: 'closed'; readonly errorCode: number }

/** One partition of an internal topic, for one epoch in which this broker leads it. */
export class PartitionCoordinator<S extends Shard> {
  private state: State<S> = { name: 'loading' }
  private readonly alarm: Alarm
  private readonly waiting = new WaitingRoom<S>()
  private retryDelayMs = FIRST_RETRY_DELAY_MS

  /** A load starts only after `lastWrite`, or it could miss that write's records. */
  constructor(
    private readonly kind: ShardKind<S>,
    private readonly services: CoordinatorServices,
    private readonly index: number,
    readonly leaderEpoch: number,
    private image: MetadataImage,
    private lastWrite: Promise<void> = Promise.resolve(),
  ) {
    this.alarm = new Alarm(services.clock, () => this.onAlarm())
    this.load()
  }

  get isVacant(): boolean {
    return this.state.name === 'vacant'
  }

  /** Undefined unless it is loaded and has been used. */
  get shard(): S | undefined {
    return this.state.name === 'running' ? this.state.shard.shard : undefined
  }

  run(operation: Operation<S>): void {
    if (this.state.name === 'offline') this.load()
    if (this.state.name === 'vacant') this.start(this.createShard(this.state.log))
    switch (this.state.name) {
      case 'running':
        return this.state.shard.run(operation)
      case 'offline':
        return operation.fail(ErrorCode.NOT_COORDINATOR)
      case 'closed':
        return operation.fail(this.state.errorCode)
      default:
        this.waiting.add(operation, this.services.clock.monotonicMs())
        this.alarm.ringBy(this.waiting.nextDeadlineMs)
    }
  }

  /** Does nothing once `shard` has been dropped: its successor learns from the log what is left. */
  notify(shard: S, event: (now: Now) => Outcome): void {
    if (this.state.name === 'running' && this.shard === shard) this.state.shard.step(event)
  }

  publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): void {
    this.image = image
    if (this.state.name === 'running') this.state.shard.publish(image, changedTopicIds)
  }

  /** Fails every request that waits. Resolves when no append is in flight. */
  close(): Promise<void> {
    this.enter({ name: 'closed', errorCode: ErrorCode.NOT_COORDINATOR })
    return this.lastWrite
  }

  private load(): void {
    const log = this.services.replicas.internalLog(this.kind.topic, this.index)
    if (log === undefined) {
      if (this.state.name !== 'offline') this.enter({ name: 'offline', retryAtMs: this.backOff() })
      return
    }
    this.enter({ name: 'loading' })
    this.replayLog(log).catch(this.services.onFailure)
  }

  private async replayLog(log: InternalLog): Promise<void> {
    const isWanted = () => this.state.name === 'loading'
    let shard: Running.RunningShard<S> | undefined
    try {
      await this.lastWrite
      if (!isWanted()) return
      await log.read(
        (record) => {
          if (!isWanted()) throw new ApiError(ErrorCode.NOT_COORDINATOR)
          shard ??= this.createShard(log)
          shard.replay(record)
        },
        (marker) => shard?.replayMarker(marker),
      )
    } catch (error) {
      if (!isWanted()) return
      if (error instanceof ApiError) return this.reloadLater(error)
      if (error instanceof UnreadableRecordError) return this.giveUp(error)
      throw error
    }
    if (!isWanted()) return
    if (shard) this.start(shard)
    else this.enter({ name: 'vacant', log })
  }

  private createShard(log: InternalLog): Running.RunningShard<S> {
    // Loaded here, so that a broker whose partitions are all empty never pays for it.
    const { RunningShard }: typeof Running = require('./running-shard.js')
    return new RunningShard({
      ...this.services,
      kind: this.kind,
      index: this.index,
      log,
      alarm: this.alarm,
      onCommit: () => (this.retryDelayMs = FIRST_RETRY_DELAY_MS),
      onBroken: (error) => this.reloadLater(error),
    })
  }

  private start(shard: Running.RunningShard<S>): void {
    this.state = { name: 'running', shard }
    shard.start(this.image)
    if (this.state.name === 'running') this.admitWaiting()
  }

  /** Any state but 'running', which `start` enters. */
  private enter(state: State<S>): void {
    if (this.state.name === 'running') this.lastWrite = this.state.shard.close()
    this.state = state
    if (state.name !== 'loading' && state.name !== 'resting') this.admitWaiting()
    if (this.state === state) this.resetAlarm()
  }

  private admitWaiting(): void {
    for (const operation of this.waiting.takeAll()) this.run(operation)
  }

  private resetAlarm(): void {
    const retryAtMs = 'retryAtMs' in this.state ? this.state.retryAtMs : Infinity
    this.alarm.cancel()
    this.alarm.ringBy(Math.min(retryAtMs, this.waiting.nextDeadlineMs))
  }

  private onAlarm(): void {
    const { state } = this
    if (state.name === 'running') return state.shard.expire()
    const nowMs = this.services.clock.monotonicMs()
    this.waiting.failOverdue(nowMs)
    if (!('retryAtMs' in state) || state.retryAtMs > nowMs) return this.resetAlarm()
    this.state = { name: 'loading' }
    this.load()
  }

  private reloadLater(error: unknown): void {
    const { logger } = this.services
    const { subject } = this.kind
    const partition = this.index
    if (!(error instanceof ApiError)) {
      logger.error({ partition, err: error }, `The ${subject} coordinator failed, and reloads`)
    } else if (this.retryDelayMs === FIRST_RETRY_DELAY_MS && !REPLICATION_ERRORS.has(error.code)) {
      logger.warn(
        { partition, cause: error.message },
        `Reloading ${subject}s after their log failed`,
      )
    }
    this.enter({ name: 'resting', retryAtMs: this.backOff() })
  }

  /** To serve without a record could move offsets back, or leave half a transaction. */
  private giveUp(error: UnreadableRecordError): void {
    const fields = { topic: this.kind.topic, partition: this.index, cause: error.message }
    this.services.logger.error(fields, `A partition's ${this.kind.subject}s cannot be loaded`)
    this.enter({ name: 'closed', errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE })
  }

  /** The time of the next try. */
  private backOff(): number {
    const delayMs = this.retryDelayMs
    this.retryDelayMs = Math.min(delayMs * 2, MAX_RETRY_DELAY_MS)
    return this.services.clock.monotonicMs() + delayMs
  }
}
