import { Chain, type Link } from '../time/chain.js'
import type { Clock, Timer } from '../time/clock.js'

export class Waiters extends Chain<ParkedOperation> {
  /** They are due to be checked. */
  hasNews = false
}

/** Something that requests can wait on, such as a partition. */
export interface Watched {
  readonly waiters: Waiters
}

export interface DelayedOperation {
  isReady(): boolean
  /** Runs once: when the operation is ready or, if that comes first, when it has `expired`. */
  resume(expired: boolean): void
}

export class ParkedOperation {
  timer: Timer | undefined
  private parked = true
  private readonly links: Link<ParkedOperation>[] = []

  constructor(
    readonly operation: DelayedOperation,
    watched: readonly Watched[],
  ) {
    for (const { waiters } of watched) {
      // A request may name one partition many times, and must still be checked once.
      if (waiters.last?.value !== this) this.links.push(waiters.add(this))
    }
  }

  resume(expired: boolean): void {
    if (!this.parked) return
    this.parked = false
    this.timer?.cancel()
    for (const link of this.links) link.remove()
    this.operation.resume(expired)
  }
}

/** Holds requests that wait for offsets to move. They take no thread and no place in the queue. */
export class Purgatory {
  /** The partitions that parked fetches name, summed. They keep it, and bound their memory by it. */
  parkedFetchTargets = 0
  private changed: Waiters[] = []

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
  noteChange({ waiters }: Watched): void {
    if (waiters.first === undefined || waiters.hasNews) return
    waiters.hasNews = true
    this.changed.push(waiters)
    this.onChange()
  }

  resumeReady(): void {
    if (this.changed.length === 0) return
    // Those that resume may add to it.
    for (const waiters of this.changed) {
      waiters.hasNews = false
      for (const parked of waiters.values()) if (parked.operation.isReady()) parked.resume(false)
    }
    this.changed = []
  }
}
