import { performance } from 'node:perf_hooks'
import { Chain, type Link } from './chain.js'
import type { Clock, Timer } from './clock.js'

/** Node runs a longer timeout at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1

/** Most long timers are cancelled within this time, and then never cost one of Node's. */
const ARMING_DELAY_MS = 250

interface PendingTimer {
  readonly dueMs: number
  readonly callback: () => void
  timeout: NodeJS.Timeout | undefined
  link: Link<PendingTimer> | undefined
}

/** The system's time, plus however far it has been advanced. */
export class SystemClock implements Clock {
  private advancedMs = 0
  private stopped = false
  private readonly pending = new Chain<PendingTimer>()
  private readonly unarmed = new Chain<PendingTimer>()
  private arming: NodeJS.Timeout | undefined

  /** `onError` gets what a timer's callback throws. */
  constructor(private readonly onError: (error: unknown) => void) {}

  wallMs(): number {
    return Date.now() + this.advancedMs
  }

  monotonicMs(): number {
    return performance.now() + this.advancedMs
  }

  after(delayMs: number, callback: () => void): Timer {
    const timer = {
      dueMs: this.monotonicMs() + delayMs,
      callback,
      timeout: undefined,
      link: undefined,
    }
    if (!this.stopped) {
      if (delayMs < ARMING_DELAY_MS) this.arm(timer, delayMs)
      else this.armLater(timer)
    }
    return { cancel: () => this.disarm(timer) }
  }

  /** Runs the timers that fall due, earliest first, before it returns. */
  advance(ms: number): void {
    this.armAll()
    this.advancedMs += ms
    for (const timer of this.pending.values().toSorted((a, b) => a.dueMs - b.dueMs)) {
      if (timer.link !== undefined) this.runIfDue(timer)
    }
  }

  /** No timer runs after this, whenever it was set. */
  stop(): void {
    this.stopped = true
    this.armAll()
    for (const timer of this.pending.values()) this.disarm(timer)
  }

  private armLater(timer: PendingTimer): void {
    timer.link = this.unarmed.add(timer)
    this.arming ??= setTimeout(this.armAll, ARMING_DELAY_MS)
  }

  private readonly armAll = (): void => {
    clearTimeout(this.arming)
    this.arming = undefined
    const nowMs = this.monotonicMs()
    for (const timer of this.unarmed.values()) {
      this.disarm(timer)
      this.arm(timer, Math.max(0, timer.dueMs - nowMs))
    }
  }

  private arm(timer: PendingTimer, delayMs: number): void {
    timer.link = this.pending.add(timer)
    timer.timeout = setTimeout(this.runIfDue, Math.min(Math.ceil(delayMs), MAX_TIMEOUT_MS), timer)
  }

  private disarm(timer: PendingTimer): void {
    timer.link?.remove()
    timer.link = undefined
    clearTimeout(timer.timeout)
  }

  private readonly runIfDue = (timer: PendingTimer): void => {
    this.disarm(timer)
    const leftMs = timer.dueMs - this.monotonicMs()
    if (leftMs > 0) return this.arm(timer, leftMs)
    try {
      timer.callback()
    } catch (error) {
      this.onError(error)
    }
  }
}
