import type { TopicConfig } from '../config/topic-config.js'
import type { AppendResult, LogOffsets } from '../native/job-result.js'
import type { NativeLog } from '../native/native-log.js'
import { ErrorCode } from '../protocol/errors.js'
import type { Clock } from '../time/clock.js'

/** For a sync that could not be tried. One that the disk failed stops the broker instead. */
const RETRY_DELAY_MS = 1000
/** The largest value of Kafka's, which for `flush.ms` means never. */
const NEVER_MS = 2 ** 63

/**
 * Syncs one log when `flush.messages` or `flush.ms` says so. One sync runs at a time, and the next
 * serves everything that was appended meanwhile.
 */
export class LogFlusher {
  failures = 0
  private flushMs = Infinity
  private syncsEveryRecord = false
  /** Rises when the log may have been cut, after which an earlier sync's offset means nothing. */
  private generation = 0
  private syncedOffset = 0
  /** No record is acknowledged beyond the synced offset until that has reached this one. */
  private requiredOffset = 0
  private syncing = false
  private syncAgain = false
  private timerIsSet = false
  private stopped = false

  constructor(
    private readonly log: NativeLog,
    private readonly clock: Clock,
    private readonly onSyncEnd: () => void,
  ) {}

  configure(config: TopicConfig): void {
    const flushMs = config.get('flush.ms')
    this.flushMs = flushMs >= NEVER_MS ? Infinity : flushMs
    this.syncsEveryRecord = config.get('flush.messages') <= 1
  }

  restartFrom({ syncedOffset, logEndOffset }: LogOffsets): void {
    this.generation++
    this.syncedOffset = syncedOffset
    this.requiredOffset = Math.min(this.requiredOffset, logEndOffset)
    if (this.syncsEveryRecord && syncedOffset < logEndOffset) this.require(logEndOffset)
  }

  /** How much of a log that ends at `logEndOffset` is as durable as the topic demands. */
  durableOffset(logEndOffset: number): number {
    const isBehind = this.syncedOffset < this.requiredOffset
    return isBehind ? Math.min(this.syncedOffset, logEndOffset) : logEndOffset
  }

  noteAppend(result: AppendResult): void {
    if (result.syncDue) {
      this.syncedOffset = Math.max(this.syncedOffset, result.syncedOffset)
      this.require(result.writeEndOffset)
    } else if (this.flushMs !== Infinity) {
      this.syncWithin(this.flushMs)
    }
  }

  require(offset: number): void {
    this.requiredOffset = Math.max(this.requiredOffset, offset)
    if (!this.syncing) this.sync()
  }

  stop(): void {
    this.stopped = true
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
    if (this.stopped) return
    this.syncing = true
    this.syncAgain = false
    const { generation } = this
    this.log.sync((result) => {
      this.syncing = false
      if (result.errorCode === ErrorCode.NONE) {
        if (generation === this.generation) {
          this.syncedOffset = Math.max(this.syncedOffset, result.syncedOffset)
        }
        if (this.syncAgain || this.syncedOffset < this.requiredOffset) this.sync()
      } else {
        this.failures++
        this.syncWithin(RETRY_DELAY_MS)
      }
      this.onSyncEnd()
    })
  }
}
