import type { Clock, Timer } from './clock.js'

/** One timer for any number of deadlines. Its owner looks at what is due, and sets it again. */
export class Alarm {
  private timer: Timer | undefined
  private dueMs = Infinity

  constructor(
    private readonly clock: Clock,
    private readonly onRing: () => void,
  ) {}

  /** A later deadline leaves the timer alone, so heartbeats do not keep replacing it. */
  ringBy(monotonicMs: number): void {
    if (monotonicMs >= this.dueMs) return
    this.cancel()
    this.dueMs = monotonicMs
    this.timer = this.clock.after(Math.max(0, monotonicMs - this.clock.monotonicMs()), () => {
      this.dueMs = Infinity
      this.onRing()
    })
  }

  cancel(): void {
    this.timer?.cancel()
    this.dueMs = Infinity
  }
}
