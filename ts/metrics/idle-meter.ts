import { performance } from 'node:perf_hooks'
import type { Clock } from '../time/clock.js'

const SAMPLE_INTERVAL_MS = 1000
const SAMPLES_KEPT = 5

interface Sample {
  readonly atMs: number
  readonly javaScriptBusyMs: number
  readonly ioBusyMs: number
}

/** Measures how idle the handlers have been over the last few seconds. */
export class IdleMeter {
  private readonly samples: Sample[] = []

  /** `ioBusyMs` gives the time that an I/O thread has worked so far, on average. */
  constructor(
    private readonly clock: Clock,
    private readonly ioBusyMs: () => number,
  ) {
    this.keepSampling()
  }

  /** From 0 to 1. Either kind of thread can be the bottleneck, so the busier one counts. */
  idleShare(): number {
    const now = this.sample()
    const [then = now] = this.samples
    const busyMs = Math.max(
      now.javaScriptBusyMs - then.javaScriptBusyMs,
      now.ioBusyMs - then.ioBusyMs,
    )
    return now.atMs > then.atMs ? Math.max(0, 1 - busyMs / (now.atMs - then.atMs)) : 1
  }

  private keepSampling(): void {
    if (this.samples.push(this.sample()) > SAMPLES_KEPT) this.samples.shift()
    this.clock.after(SAMPLE_INTERVAL_MS, () => this.keepSampling())
  }

  private sample(): Sample {
    const javaScriptBusyMs = performance.eventLoopUtilization().active
    return { atMs: performance.now(), javaScriptBusyMs, ioBusyMs: this.ioBusyMs() }
  }
}
