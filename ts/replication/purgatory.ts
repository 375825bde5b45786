import type { Clock, Timer } from '../time/clock.js'

/** Something that requests can wait on: a partition. */
export interface Watched {
  readonly waiters: Set<ParkedOperation>
}

export interface DelayedOperation {
  isReady(): boolean
  /** Runs once: when the operation is ready or, if that comes first, when it has `expired`. */
  resume(expired: boolean): void
}

export class ParkedOperation {
  timer: Timer | undefined
  private parked = true

  constructor(
    readonly operation: DelayedOperation,
    private readonly watched: readonly Watched[],
  ) {
    for (const { waiters } of watched) waiters.add(this)
  }

  resume(expired: boolean): void {
    if (!this.parked) return
    this.parked = false
    this.timer?.cancel()
    for (const { waiters } of this.watched) waiters.delete(this)
    this.operation.resume(expired)
  }
}

/** Holds requests that wait for offsets to move. They take no thread and no place in the queue. */
export class Purgatory {
  /** The partitions that parked fetches name, summed. They keep it, and bound their memory by it. */
  parkedFetchTargets = 0
  private readonly changed = new Set<Watched>()

  /** `onChange` must see to it that `resumeReady` is called soon. */
  constructor(
    private readonly clock: Clock,
    private readonly onChange: () => void,
  ) {}

  /** For an operation that is not ready now. */
  park(
    operation: DelayedOperation,
    watched: readonly Watched[],
    timeoutMs: number,
  ): ParkedOperation {
    const parked = new ParkedOperation(operation, watched)
    if (timeoutMs !== Infinity)
      parked.timer = this.clock.after(timeoutMs, () => parked.resume(true))
    return parked
  }

  /** Its waiters are checked once, however often it changes before `resumeReady`. */
  noteChange(watched: Watched): void {
    if (watched.waiters.size === 0) return
    this.changed.add(watched)
    this.onChange()
  }

  resumeReady(): void {
    if (this.changed.size === 0) return
    for (const watched of this.changed) {
      this.changed.delete(watched)
      // A copy, because an operation that resumes may park again.
      for (const parked of Array.from(watched.waiters)) {
        if (parked.operation.isReady()) parked.resume(false)
      }
    }
  }
}
