import { performance } from 'node:perf_hooks'
import type { Account } from './ledger.js'

/** A limit of 1 a second is 1% of a thread, which is 10 ms. */
const MS_PER_PERCENT_SECOND = 10

/** What one request costs its client, and how long that client must wait for it. */
export class RequestUsage {
  private isFetchSent = false
  private isProduce = false
  /** A Fetch's pause, which is decided before its answer is made. */
  private decidedMs: number | undefined

  /**
   * @param bytes For a Produce or a Fetch, of bytes in that direction.
   * @param workingSinceMs By `performance.now()`, while the handlers' thread works on the request.
   */
  constructor(
    private time: Account | undefined,
    private readonly bytes: Account | undefined,
    private workingSinceMs: number | undefined,
  ) {}

  /** More than this could never be sent without a pause. */
  get maxFetchBytes(): number {
    return Math.floor(this.bytes?.burst ?? Infinity)
  }

  /** For another broker's request. */
  exemptTime(): void {
    this.time = undefined
  }

  startWork(): void {
    if (this.time !== undefined) this.workingSinceMs ??= performance.now()
  }

  endWork(): void {
    if (this.workingSinceMs === undefined) return
    this.time?.charge((performance.now() - this.workingSinceMs) / MS_PER_PERCENT_SECOND)
    this.workingSinceMs = undefined
  }

  /** Gives the pause that is due so far. */
  chargeProduce(requestBytes: number): number {
    this.isProduce = true
    this.bytes?.charge(requestBytes)
    return this.bytes?.throttleMs() ?? 0
  }

  /**
   * Whether a Fetch may have its answer. If not, it gets an empty one, which costs no bytes. A batch
   * that is larger than a whole burst would never fit, so it passes if nothing is owed, and is paid
   * for afterwards.
   */
  admitFetch(recordBytes: number): boolean {
    this.endWork()
    const timeMs = this.time?.throttleMs() ?? 0
    const bytesMs = this.bytes?.throttleMs(recordBytes) ?? 0
    const isOversized = recordBytes > this.maxFetchBytes
    const owedMs = isOversized ? (this.bytes?.throttleMs() ?? 0) : bytesMs
    this.isFetchSent = timeMs === 0 && owedMs === 0
    this.decidedMs = this.impose(timeMs, this.isFetchSent ? bytesMs : owedMs)
    return this.isFetchSent
  }

  /** The pause that the request ends with. Call it once. */
  settle(): number {
    this.endWork()
    if (this.decidedMs !== undefined) return this.decidedMs
    const bytesMs = this.isProduce ? (this.bytes?.throttleMs() ?? 0) : 0
    return this.impose(this.time?.throttleMs() ?? 0, bytesMs)
  }

  /** Encoding the answer comes too late for this request's pause, and counts towards the next. */
  noteEncoded(responseBytes: number): void {
    this.endWork()
    if (this.isFetchSent) this.bytes?.charge(responseBytes)
  }

  /** The two pauses run at once, so the longer one counts. */
  private impose(timeMs: number, bytesMs: number): number {
    const throttleMs = Math.max(timeMs, bytesMs)
    if (throttleMs > 0) (bytesMs > timeMs ? this.bytes : this.time)?.noteThrottle(throttleMs)
    return throttleMs
  }
}
