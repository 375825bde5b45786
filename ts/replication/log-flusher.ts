import type { AppendResult, LogOffsets } from '../native/job-result.js'
import type { NativeLog } from '../native/native-log.js'
import { ErrorCode } from '../protocol/errors.js'
import type { Clock } from '../time/clock.js'

/** For a sync that could not be tried. One that the disk failed stops the broker instead. */
const RETRY_DELAY_MS = 100

/**
 * Syncs one log when `flush.messages` or `flush.ms` says so. One sync runs at a time, and the next
 * serves everything that was appended meanwhile.
 */
export class LogFlusher {
  flushMs = Infinity
  private syncedOffset = 0
  /** No record is acknowledged beyond the synced offset until that has reached this one. */
  private requiredOffset = 0
  private syncing = false
  private syncAgain = false
  private timerIsSet = false

  constructor(
    private readonly log: NativeLog,
    private readonly clock: Clock,
    private readonly onSynced: (offsets: LogOffsets) => void,
  ) {}

  /** How much of a log that ends at `logEndOffset` is as durable as the topic demands. */
  durableOffset(logEndOffset: number): number {
    return this.syncedOffset < this.requiredOffset ? this.syncedOffset : logEndOffset
  }

  noteAppend(result: AppendResult): void {
    if (result.syncDue) {
      this.syncedOffset = Math.max(this.syncedOffset, result.syncedOffset)
      this.requiredOffset = Math.max(this.requiredOffset, result.lastOffset + 1)
      if (!this.syncing) this.sync()
    } else if (this.flushMs !== Infinity) {
      this.syncWithin(this.flushMs)
    }
  }

  private syncWithin(delayMs: number): void {
    if (this.timerIsSet) return
    this.timerIsSet = true
    this.clock.after(delayMs, () => {
      this.timerIsSet = false
      if (this.syncing) this.syncAgain = true
      else this.sync()
    })
  }

  private sync(): void {
    this.syncing = true
    this.syncAgain = false
    this.log.sync((result) => {
      if (result.errorCode !== ErrorCode.NONE) {
        this.clock.after(RETRY_DELAY_MS, () => this.sync())
        return
      }
      this.syncing = false
      this.syncedOffset = Math.max(this.syncedOffset, result.syncedOffset)
      this.onSynced(result)
      if (this.syncAgain || this.syncedOffset < this.requiredOffset) this.sync()
    })
  }
}
