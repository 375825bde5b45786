import { performance } from 'node:perf_hooks'
import type { Clock } from '../time/clock.js'

const SAMPLE_INTERVAL_MS = 1000
const SAMPLES_KEPT = 5

interface Sample {
  readonly atMs: number
  readonly busyMs: readonly number[]
  readonly idleMs: number
}

/** Measures how idle threads are. Of several kinds, any can be the bottleneck: the busiest counts. */
export class IdleMeter {
  private readonly samples: Sample[] = []
  private latest: Sample

  /** `busyMs` gives, for each kind of thread, the time that one has worked so far, on average. */
  constructor(
    private readonly clock: Clock,
    private readonly busyMs: () => readonly number[],
  ) {
    this.latest = { atMs: performance.now(), busyMs: busyMs(), idleMs: 0 }
    this.keepSampling()
  }

  /** From 0 to 1, over the last few seconds. */
  idleShare(): number {
    const now = this.sample()
    const [then = now] = this.samples
    return now.atMs > then.atMs ? idleMsBetween(then, now) / (now.atMs - then.atMs) : 1
  }

  /** Since the start. It never falls. */
  idleMs(): number {
    return this.sample().idleMs
  }

  private keepSampling(): void {
    if (this.samples.push(this.sample()) > SAMPLES_KEPT) this.samples.shift()
    this.clock.after(SAMPLE_INTERVAL_MS, () => this.keepSampling())
  }

  private sample(): Sample {
    const now = { atMs: performance.now(), busyMs: this.busyMs() }
    this.latest = { ...now, idleMs: this.latest.idleMs + idleMsBetween(this.latest, now) }
    return this.latest
  }
}

function idleMsBetween(then: Sample, now: Omit<Sample, 'idleMs'>): number {
  const busyMs = Math.max(0, ...now.busyMs.map((ms, kind) => ms - (then.busyMs[kind] ?? 0)))
  return Math.max(0, now.atMs - then.atMs - busyMs)
}
