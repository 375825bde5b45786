import { isThrottled } from '../../metadata/throttles.js'
import { ErrorCode } from '../../protocol/errors.js'
import type {
  FetchableTopicResponse,
  FetchRequest,
  PartitionData,
} from '../../protocol/generated/fetch.js'
import type { Clock } from '../../time/clock.js'
import { emptyPartitionData } from '../partition-read.js'
import type { DelayedOperation, ParkedOperation, Purgatory } from '../purgatory.js'
import type { Throttle } from '../throttle.js'
import type { Cursor, FollowerSession } from './follower-session.js'

/** A moved high watermark waits this long for records that it could travel with. */
const OFFSETS_DELAY_MS = 20
/** Well within what the follower's decoder takes. The rest go in the next response. */
const MAX_PARTITIONS_PER_RESPONSE = 10_000

export interface FollowerFetchServices {
  readonly nodeId: number
  readonly clock: Clock
  readonly purgatory: Purgatory
  readonly throttle: Throttle
}

export interface FollowerExchange {
  onPark(stopWaiting: () => void): void
  /** Must send the ranges. */
  done(responses: FetchableTopicResponse[]): void
}

/** Serves one fetch of a follower: it waits for news, then reads the partitions that have some. */
export class FollowerFetch implements DelayedOperation {
  private readonly responses: FetchableTopicResponse[] = []
  private unread: Cursor[] = []
  private bytes = 0
  private partitionsLeft = MAX_PARTITIONS_PER_RESPONSE
  private hasParked = false
  /** Whether it will be answered soon, even if no records come. */
  private isHurried = false
  private parked: ParkedOperation | undefined

  constructor(
    private readonly session: FollowerSession,
    private readonly request: FetchRequest,
    private deadlineMs: number,
    private readonly services: FollowerFetchServices,
    private readonly exchange: FollowerExchange,
  ) {}

  start(): void {
    this.session.isBusy = true
    this.resume(false)
  }

  isReady(): boolean {
    return this.session.isUrgent || (!this.isHurried && this.session.pending.size > 0)
  }

  resume(expired: boolean): void {
    const { session } = this
    if (!expired && !session.isUrgent && this.wait()) return
    session.isUrgent = false
    this.unread = [...session.pending].toReversed()
    this.readOn()
  }

  private wait(): boolean {
    const { session, services } = this
    const nowMs = services.clock.monotonicMs()
    if (session.pending.size > 0) {
      this.isHurried = true
      this.deadlineMs = Math.min(this.deadlineMs, nowMs + OFFSETS_DELAY_MS)
    }
    if (nowMs >= this.deadlineMs) return false
    if (!this.hasParked) this.exchange.onPark(() => this.parked?.resume(true))
    this.hasParked = true
    this.parked = services.purgatory.park(this, [session], this.deadlineMs - nowMs)
    return true
  }

  /** Returns early when a partition is read on an I/O thread, and goes on when that has ended. */
  private readOn(): void {
    const { session, unread } = this
    while (this.partitionsLeft-- > 0) {
      const cursor =
        this.bytes < this.request.maxBytes || this.bytes === 0 ? unread.pop() : undefined
      if (cursor === undefined) break
      if (!this.read(cursor)) return
    }
    if (unread.length > 0) session.isUrgent = true
    for (const { topicId, index, errorCode, ...found } of session.rejections.splice(0)) {
      this.add(topicId, { ...emptyPartitionData(index), errorCode, ...found })
    }
    session.isBusy = false
    this.exchange.done(this.responses)
  }

  /** Gives whether the read has ended. */
  private read(cursor: Cursor): boolean {
    const { session, services } = this
    const { partition, follower, request } = cursor
    const { topicId, index } = partition
    if (!session.pending.delete(cursor)) return true
    if (!cursor.isCurrent) {
      session.reject({ topicId, index, errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER })
      return true
    }
    const isLimited = cursor.hasRecords && this.isLimited(cursor)
    const mustWait = isLimited && services.throttle.waitMs > 0
    if (mustWait) session.pending.add(cursor)
    if (mustWait || !cursor.hasRecords) {
      if (cursor.hasNewOffsets) this.add(topicId, tell(cursor))
      return true
    }

    follower.noteRead(partition.logEndOffset, services.clock.monotonicMs())
    const maxBytes = Math.min(request.partitionMaxBytes, this.request.maxBytes - this.bytes)
    const bounds = {
      offset: request.fetchOffset,
      maxBytes: Math.max(0, maxBytes),
      // For each partition, so that a busy one cannot starve one with large batches.
      minOneBatch: true,
      isolation: 'logEnd',
    } as const
    // Before the read, after which the offsets may be those of another leader's log.
    const data = tell(cursor)
    let ended = false
    let suspended = false
    partition.log.read(bounds, partition.leaderEpoch, (result) => {
      const { errorCode } = result
      if (errorCode === ErrorCode.NONE) {
        const records = result.range()
        if (records.length > 0) data.records = records
        // No file could be opened. A follower that has not moved will not ask again.
        else session.pending.add(cursor)
        this.bytes += records.length
        partition.traffic.replicationBytesOut += records.length
        if (isLimited) services.throttle.spend(records.length)
        this.add(topicId, data)
      } else {
        session.reject({ topicId, index, errorCode, logStartOffset: partition.logStartOffset })
        partition.checkForDamage()
      }
      ended = true
      if (suspended) this.readOn()
    })
    suspended = !ended
    return ended
  }

  /** A replica that producers wait for is never held back. */
  private isLimited({ topic, partition, follower }: Cursor): boolean {
    const { nodeId, throttle, clock } = this.services
    return (
      throttle.bytesPerSecond !== Infinity &&
      partition.tracker?.isAwaited(follower, partition, clock.monotonicMs()) === false &&
      isThrottled(topic.image, partition.index, nodeId, 'leader')
    )
  }

  private add(topicId: string, data: PartitionData): void {
    const last = this.responses.at(-1)
    if (last?.topicId === topicId) last.partitions.push(data)
    else this.responses.push({ topic: '', topicId, partitions: [data] })
  }
}

function tell(cursor: Cursor): PartitionData {
  const { partition } = cursor
  const data = emptyPartitionData(partition.index)
  data.highWatermark = cursor.sentHighWatermark = partition.highWatermark
  data.lastStableOffset = partition.lastStableOffset
  data.logStartOffset = cursor.sentLogStartOffset = partition.logStartOffset
  data.cleanedOffset = cursor.sentTombstoneLimit = partition.tombstoneLimit
  return data
}
