import { ErrorCode } from '../../protocol/errors.js'
import type {
  EpochEndOffset,
  FetchPartition,
  FetchRequest,
} from '../../protocol/generated/fetch.js'
import { nextSessionEpoch } from '../fetch-session.js'
import { divergenceOf } from '../partition-read.js'
import type { LocalTopic } from '../local-topic.js'
import { NO_LEADER_EPOCH, type Partition } from '../partition.js'
import { type Purgatory, Waiters, type Watched } from '../purgatory.js'
import type { Follower, FollowerLink } from './follower.js'

/** An answer after which the follower must name the partition anew. */
export interface Rejection {
  readonly topicId: string
  readonly index: number
  readonly errorCode: number
  /** Where a follower that is out of range must start again. */
  readonly logStartOffset?: number
  readonly divergingEpoch?: EpochEndOffset
}

/** One partition in a follower's session. */
export class Cursor implements FollowerLink {
  sentHighWatermark = -1
  sentLogStartOffset = -1
  sentTombstoneLimit = 0

  constructor(
    readonly session: FollowerSession,
    readonly topic: LocalTopic,
    readonly partition: Partition,
    readonly follower: Follower,
    public request: FetchPartition,
  ) {}

  /** Whether the leadership and the replica that it was made for both last. */
  get isCurrent(): boolean {
    return this.partition.tracker?.follower(this.follower.id) === this.follower
  }

  get hasRecords(): boolean {
    return this.request.fetchOffset < this.partition.logEndOffset
  }

  get hasNewOffsets(): boolean {
    const { partition } = this
    return (
      partition.highWatermark !== this.sentHighWatermark ||
      partition.logStartOffset !== this.sentLogStartOffset ||
      partition.tombstoneLimit !== this.sentTombstoneLimit
    )
  }

  noteRecords(): void {
    this.session.noteNews(this, true)
  }

  noteOffsets(): void {
    if (this.hasNewOffsets) this.session.noteNews(this, false)
  }
}

/**
 * The partitions that one follower fetches from this broker. Partitions report their news to it, so
 * a fetch costs as much as has changed, however many partitions lie idle.
 */
export class FollowerSession implements Watched {
  readonly waiters = new Waiters()
  /** Those with something to tell, the longest waiting first. */
  readonly pending = new Set<Cursor>()
  rejections: Rejection[] = []
  /** Whether a waiting fetch should be answered now. */
  isUrgent = false
  /** A fetch is being served. */
  isBusy = false
  /** What the next request must carry. */
  epoch = 0
  lastFetchMs = -Infinity
  private readonly cursors = new Map<string, Map<number, Cursor>>()

  constructor(
    readonly id: number,
    readonly brokerId: number,
    readonly brokerEpoch: number,
    private readonly findTopic: (topicId: string) => LocalTopic | undefined,
    private readonly purgatory: Purgatory,
  ) {}

  /** Takes what a request says has changed. */
  advance({ topics, forgottenTopicsData }: FetchRequest, nowMs: number): void {
    this.epoch = nextSessionEpoch(this.epoch)
    this.lastFetchMs = nowMs
    for (const { topicId, partitions } of forgottenTopicsData) {
      for (const index of partitions) this.forget(topicId, index)
    }
    for (const { topicId, partitions } of topics) {
      for (const request of partitions) this.report(topicId, request, nowMs)
    }
  }

  noteNews(cursor: Cursor, isUrgent: boolean): void {
    const isFirst = this.pending.size === 0
    this.pending.add(cursor)
    if (isUrgent && !this.isUrgent) this.wake()
    else if (isFirst) this.purgatory.noteChange(this)
  }

  wake(): void {
    this.isUrgent = true
    this.purgatory.noteChange(this)
  }

  reject(rejection: Rejection): void {
    this.forget(rejection.topicId, rejection.index)
    this.rejections.push(rejection)
    this.isUrgent = true
  }

  close(): void {
    for (const [topicId, cursors] of this.cursors) {
      for (const index of cursors.keys()) this.forget(topicId, index)
    }
    this.wake()
  }

  private report(topicId: string, request: FetchPartition, nowMs: number): void {
    const { partition: index } = request
    const cursor = this.cursorFor(topicId, request)
    if (typeof cursor === 'number') return this.reject({ topicId, index, errorCode: cursor })
    const { partition, follower } = cursor
    const { logStartOffset } = partition
    // A fetch that diverges counts for nothing: those offsets hold other records there.
    const divergence = divergenceOf(request, partition)
    if (typeof divergence === 'number') {
      return this.reject({ topicId, index, errorCode: divergence, logStartOffset })
    }
    if (divergence !== undefined) {
      return this.reject({ topicId, index, errorCode: ErrorCode.NONE, divergingEpoch: divergence })
    }
    if (mustStartAgain(cursor, request)) {
      const errorCode = ErrorCode.OFFSET_OUT_OF_RANGE
      return this.reject({ topicId, index, errorCode, logStartOffset })
    }
    cursor.request = request
    follower.link = cursor
    partition.noteFollowerFetch(follower, request, nowMs)
    if (cursor.hasRecords) cursor.noteRecords()
    else cursor.noteOffsets()
  }

  private cursorFor(topicId: string, request: FetchPartition): Cursor | number {
    const { partition: index, currentLeaderEpoch } = request
    let cursors = this.cursors.get(topicId)
    const known = cursors?.get(index)
    if (known?.isCurrent && known.partition.leaderEpoch === currentLeaderEpoch) return known
    this.forget(topicId, index)

    const topic = this.findTopic(topicId)
    if (topic === undefined) return ErrorCode.UNKNOWN_TOPIC_ID
    // Progress counts only within an epoch, so a follower must name one.
    if (currentLeaderEpoch <= NO_LEADER_EPOCH) return ErrorCode.NOT_LEADER_OR_FOLLOWER
    const partition = topic.leader(index, currentLeaderEpoch)
    if (typeof partition === 'number') return partition
    const follower = partition.tracker?.follower(this.brokerId)
    if (follower === undefined) return ErrorCode.UNKNOWN_LEADER_EPOCH
    const cursor = new Cursor(this, topic, partition, follower, request)
    cursors = this.cursors.get(topicId) ?? new Map<number, Cursor>()
    this.cursors.set(topicId, cursors.set(index, cursor))
    return cursor
  }

  private forget(topicId: string, index: number): void {
    const cursors = this.cursors.get(topicId)
    const cursor = cursors?.get(index)
    if (cursors === undefined || cursor === undefined) return
    cursors.delete(index)
    if (cursors.size === 0) this.cursors.delete(topicId)
    this.pending.delete(cursor)
    const { follower } = cursor
    if (follower.link !== cursor) return
    follower.link = undefined
    if (!cursor.hasRecords) follower.noteCaughtUp(this.lastFetchMs)
  }
}

/**
 * Whether epochs cannot show that a replica's log agrees with the leader's: it ends where the
 * leader's history does, or is empty and would skip records. One that may be elected does agree.
 */
function mustStartAgain(
  { partition, follower }: Cursor,
  { fetchOffset, lastFetchedEpoch }: FetchPartition,
): boolean {
  if (follower.isInMaximalIsr || partition.tracker?.state.elr?.includes(follower.id)) return false
  const { log, logStartOffset } = partition
  if (lastFetchedEpoch <= NO_LEADER_EPOCH) return fetchOffset > logStartOffset
  return fetchOffset === logStartOffset && lastFetchedEpoch !== log.epochOfOffset(logStartOffset)
}
