import type { Clock } from '../time/clock.js'

/** Holds the replicas that a reassignment throttles to a rate, on one side of their fetches. */
export class Throttle {
  bytesPerSecond = Infinity
  /** When the bytes so far are paid for. */
  private paidUntilMs = 0

  constructor(private readonly clock: Clock) {}

  setRate(bytesPerSecond = Infinity): void {
    if (bytesPerSecond !== this.bytesPerSecond) this.paidUntilMs = 0
    this.bytesPerSecond = bytesPerSecond
  }

  get waitMs(): number {
    return Math.max(0, this.paidUntilMs - this.clock.monotonicMs())
  }

  spend(bytes: number): void {
    const fromMs = Math.max(this.paidUntilMs, this.clock.monotonicMs())
    this.paidUntilMs = fromMs + (1000 * bytes) / Math.max(this.bytesPerSecond, 1)
  }
}
