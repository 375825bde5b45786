export const UNKNOWN_OFFSET = -1

/** The follower's place in one of its fetch sessions. */
export interface FollowerLink {
  readonly session: { readonly brokerEpoch: number; readonly lastFetchMs: number }
  /** There are records to send it, or this broker no longer leads. */
  noteRecords(): void
  /** An offset that it keeps track of has moved. */
  noteOffsets(): void
}

export interface FollowerPosition {
  readonly fetchOffset: number
  readonly logStartOffset: number
  readonly cleanedOffset: number
}

/** What the leader has learnt of another replica, within one leader epoch. */
export class Follower {
  logEndOffset = UNKNOWN_OFFSET
  logStartOffset = UNKNOWN_OFFSET
  cleanedOffset = 0
  /** Whether it is in the committed ISR or in a proposed one. */
  isInMaximalIsr = false
  /** Unset while it does not fetch this partition. */
  link: FollowerLink | undefined
  /** The last moment at which the leader had nothing that this replica now lacks. */
  private caughtUpMs = -Infinity
  private lastReadMs = -Infinity
  private leaderEndAtLastRead = Infinity

  constructor(readonly id: number) {}

  /** Only for a fetch that does not diverge from the leader's log. */
  noteFetch(position: FollowerPosition, leaderEndOffset: number, nowMs: number): void {
    const { fetchOffset } = position
    this.logEndOffset = fetchOffset
    this.logStartOffset = position.logStartOffset
    this.cleanedOffset = position.cleanedOffset
    // Under steady writes a follower is never at the very end, only where the end last was.
    if (fetchOffset >= leaderEndOffset) this.noteCaughtUp(nowMs)
    else if (fetchOffset >= this.leaderEndAtLastRead) this.noteCaughtUp(this.lastReadMs)
  }

  noteRead(leaderEndOffset: number, nowMs: number): void {
    this.leaderEndAtLastRead = leaderEndOffset
    this.lastReadMs = nowMs
  }

  /** A session does not name an idle partition, so its fetches are credited when a write comes. */
  noteAppend(previousEndOffset: number): void {
    const { link } = this
    if (link === undefined) return
    if (this.logEndOffset >= previousEndOffset) this.noteCaughtUp(link.session.lastFetchMs)
    link.noteRecords()
  }

  noteCaughtUp(atMs: number): void {
    this.caughtUpMs = Math.max(this.caughtUpMs, atMs)
  }

  /** For one that has left the ISR, and must earn its way back. */
  forgetCaughtUp(): void {
    this.caughtUpMs = -Infinity
    this.leaderEndAtLastRead = Infinity
  }

  isCaughtUp(leaderEndOffset: number, sinceMs: number): boolean {
    return this.logEndOffset >= leaderEndOffset || this.caughtUpMs >= sinceMs
  }
}
