import type { DeepPartial } from '../../protocol/api.js'
import type { FetchRequest, ForgottenTopic } from '../../protocol/generated/fetch.js'
import { NO_SESSION } from '../fetch-session-cache.js'
import { nextSessionEpoch } from '../fetch-session.js'
import type { Following } from './following.js'

/** Well within what the leader's decoder takes. The rest go in the next request. */
const MAX_PARTITIONS_PER_REQUEST = 10_000

type Changes = Pick<FetchRequest, 'sessionId' | 'sessionEpoch' | 'forgottenTopicsData'> & {
  topics: { topicId: string; partitions: Position[] }[]
}
type Position = DeepPartial<FetchRequest['topics'][number]['partitions'][number]>

/** A follower's side of its session with one leader: what that has, and what it must be told. */
export class FetcherSession {
  private readonly byTopic = new Map<string, Map<number, Following>>()
  private readonly moved = new Set<Following>()
  private forgotten: ForgottenTopic[] = []
  private id = NO_SESSION
  private epoch = 0

  constructor(private readonly partitionMaxBytes: number) {}

  get isEmpty(): boolean {
    return this.byTopic.size === 0
  }

  get hasChanges(): boolean {
    return this.moved.size > 0 || this.forgotten.length > 0
  }

  find(topicId: string, index: number): Following | undefined {
    return this.byTopic.get(topicId)?.get(index)
  }

  add(following: Following): void {
    const { topicId, index } = following.partition
    const ofTopic = this.byTopic.get(topicId) ?? new Map<number, Following>()
    this.byTopic.set(topicId, ofTopic.set(index, following))
  }

  remove(following: Following): void {
    const { topicId, index } = following.partition
    this.withdraw(following)
    const ofTopic = this.byTopic.get(topicId)
    ofTopic?.delete(index)
    if (ofTopic?.size === 0) this.byTopic.delete(topicId)
  }

  noteMove(following: Following): void {
    if (!following.isStopped && !following.isPaused) this.moved.add(following)
  }

  /** Has the leader forget it, until its next move. */
  withdraw(following: Following): void {
    this.moved.delete(following)
    if (!following.isInSession) return
    following.isInSession = false
    const { topicId, index } = following.partition
    this.forgotten.push({ topic: '', topicId, partitions: [index] })
  }

  /** The next request starts a new session. */
  reset(): void {
    this.id = NO_SESSION
    this.epoch = 0
    this.forgotten = []
    for (const ofTopic of this.byTopic.values()) {
      for (const following of ofTopic.values()) {
        following.isInSession = false
        this.noteMove(following)
      }
    }
  }

  takeChanges(): Changes {
    const forgottenTopicsData = this.forgotten.splice(0, MAX_PARTITIONS_PER_REQUEST)
    const topics: Changes['topics'] = []
    // A partition may be both forgotten and named anew, and the leader must get that in order.
    let room = this.forgotten.length > 0 ? 0 : MAX_PARTITIONS_PER_REQUEST
    for (const following of this.moved) {
      if (room-- === 0) break
      this.moved.delete(following)
      following.isInSession = true
      const { topicId } = following.partition
      const last = topics.at(-1)
      if (last?.topicId === topicId) last.partitions.push(this.positionOf(following))
      else topics.push({ topicId, partitions: [this.positionOf(following)] })
    }
    return { sessionId: this.id, sessionEpoch: this.epoch, topics, forgottenTopicsData }
  }

  noteResponse(sessionId: number): void {
    this.id = sessionId
    this.epoch = nextSessionEpoch(this.epoch)
  }

  private positionOf({ partition, leaderEpoch, lastEpoch, cleanedOffset }: Following): Position {
    return {
      partition: partition.index,
      currentLeaderEpoch: leaderEpoch,
      fetchOffset: partition.logEndOffset,
      lastFetchedEpoch: lastEpoch,
      logStartOffset: partition.logStartOffset,
      partitionMaxBytes: this.partitionMaxBytes,
      cleanedOffset,
    }
  }
}
