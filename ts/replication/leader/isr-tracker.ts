import type { PartitionImage } from '../../metadata/image.js'
import { Follower, UNKNOWN_OFFSET } from './follower.js'

export interface IsrRules {
  readonly nodeId: number
  readonly lagTimeMaxMs: number
  /** The epoch of a broker that may join an ISR: one that is neither fenced nor shutting down. */
  eligibleEpochOf(brokerId: number): number | undefined
}

export interface LeaderOffsets {
  readonly logEndOffset: number
  readonly highWatermark: number
}

export interface IsrMember {
  readonly brokerId: number
  readonly brokerEpoch: number
}

const UNKNOWN_BROKER_EPOCH = -1

/**
 * A leader's view of its followers, for one leader epoch. It says how far the high watermark may
 * go and which ISR to ask the controller for. It does no I/O and reads no clock.
 */
export class IsrTracker {
  followers: readonly Follower[] = []
  /** The ISR to ask for in place of `state`'s. It stands until the metadata or a refusal ends it. */
  proposal: readonly IsrMember[] | undefined
  /** A request for the proposal went unanswered, and may yet be applied. */
  private isInDoubt = false
  private wasRefused = false

  constructor(
    public state: PartitionImage,
    /** The log end at the election. The last leader may have acknowledged anything below it. */
    readonly epochStartOffset: number,
    private readonly rules: IsrRules,
    nowMs: number,
  ) {
    this.adopt(state, nowMs)
  }

  follower(brokerId: number): Follower | undefined {
    for (const follower of this.followers) if (follower.id === brokerId) return follower
    return undefined
  }

  /** Takes the partition's committed state, in the same leader epoch. */
  update(state: PartitionImage, nowMs: number): void {
    if (state.partitionEpoch !== this.state.partitionEpoch) this.adopt(state, nowMs)
  }

  /** The offset below which every replica that is, or may become, in sync has all records. */
  replicatedOffset(leader: LeaderOffsets, nowMs: number): number {
    let lowest = Infinity
    for (const follower of this.followers) {
      if (follower.logEndOffset < lowest && this.isAwaited(follower, leader, nowMs)) {
        lowest = follower.logEndOffset
      }
    }
    return lowest
  }

  /** Without the wait for one that is nearly in, it could never reach a moving high watermark. */
  isAwaited(follower: Follower, leader: LeaderOffsets, nowMs: number): boolean {
    return follower.isInMaximalIsr || this.isCandidate(follower, leader, nowMs)
  }

  /** After a fetch. Gives whether it has made a proposal. */
  considerJoin(follower: Follower, leader: LeaderOffsets, nowMs: number): boolean {
    if (follower.isInMaximalIsr || this.proposal !== undefined || this.wasRefused) return false
    return this.mayJoin(follower, leader, nowMs) && this.review(leader, nowMs)
  }

  /** Whether every replica is in sync and has all, as in most partitions most of the time. */
  isAtRest({ logEndOffset, highWatermark }: LeaderOffsets): boolean {
    for (const follower of this.followers) {
      if (!follower.isInMaximalIsr || follower.logEndOffset < logEndOffset) return false
    }
    return highWatermark === logEndOffset
  }

  /** Looks at every follower. Gives whether it has made a proposal. */
  review(leader: LeaderOffsets, nowMs: number): boolean {
    if (this.proposal !== undefined) return false
    this.wasRefused = false
    const sinceMs = nowMs - this.rules.lagTimeMaxMs
    const belongs = (follower: Follower): boolean =>
      follower.isInMaximalIsr
        ? follower.isCaughtUp(leader.logEndOffset, sinceMs)
        : this.mayJoin(follower, leader, nowMs)
    if (this.followers.every((follower) => belongs(follower) === follower.isInMaximalIsr)) {
      return false
    }
    const members = this.followers.filter(belongs)
    // Those that join count from now on, and those that leave until the change is committed.
    for (const follower of members) follower.isInMaximalIsr = true
    this.propose(members)
    return true
  }

  noteUnanswered(): void {
    this.isInDoubt = true
  }

  /**
   * For a reply that proves that its own request was not applied. Gives whether a proposal remains:
   * after an unanswered request, only a new partition epoch proves that that one never will be.
   */
  noteRefusal(): boolean {
    if (this.isInDoubt) {
      this.propose(this.followers.filter(({ id }) => this.state.isr.includes(id)))
      return true
    }
    this.proposal = undefined
    this.wasRefused = true
    for (const follower of this.followers) {
      follower.isInMaximalIsr = this.state.isr.includes(follower.id)
    }
    return false
  }

  /** Lets the followers' sessions find that this leadership has ended. */
  close(): void {
    this.proposal = undefined
    for (const { link } of this.followers) link?.noteRecords()
  }

  private adopt(state: PartitionImage, nowMs: number): void {
    for (const { id, link } of this.followers) if (!state.replicas.includes(id)) link?.noteRecords()
    this.state = state
    this.proposal = undefined
    this.isInDoubt = this.wasRefused = false
    this.followers = state.replicas
      .filter((id) => id !== this.rules.nodeId)
      .map((id) => this.follower(id) ?? new Follower(id))
    for (const follower of this.followers) {
      const isMember = state.isr.includes(follower.id)
      if (isMember && !follower.isInMaximalIsr) follower.noteCaughtUp(nowMs)
      if (!isMember && follower.isInMaximalIsr) follower.forgetCaughtUp()
      follower.isInMaximalIsr = isMember
    }
  }

  private propose(followers: readonly Follower[]): void {
    const others = followers.map(({ id, link }) => ({
      brokerId: id,
      brokerEpoch: link?.session.brokerEpoch ?? UNKNOWN_BROKER_EPOCH,
    }))
    const brokerId = this.rules.nodeId
    const brokerEpoch = this.rules.eligibleEpochOf(brokerId) ?? UNKNOWN_BROKER_EPOCH
    this.proposal = [{ brokerId, brokerEpoch }, ...others]
  }

  private mayJoin(follower: Follower, leader: LeaderOffsets, nowMs: number): boolean {
    // A new leader's high watermark is stale, so it alone would admit an incomplete replica.
    const neededOffset = Math.max(leader.highWatermark, this.epochStartOffset)
    return follower.logEndOffset >= neededOffset && this.isCandidate(follower, leader, nowMs)
  }

  private isCandidate(follower: Follower, leader: LeaderOffsets, nowMs: number): boolean {
    const session = follower.link?.session
    const sinceMs = nowMs - this.rules.lagTimeMaxMs
    return (
      session !== undefined &&
      follower.logEndOffset !== UNKNOWN_OFFSET &&
      session.lastFetchMs >= sinceMs &&
      session.brokerEpoch === this.rules.eligibleEpochOf(follower.id) &&
      follower.isCaughtUp(leader.logEndOffset, sinceMs)
    )
  }
}
