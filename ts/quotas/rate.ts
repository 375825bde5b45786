/** `throttle_time_ms` is an int32. */
const MAX_THROTTLE_MS = 2 ** 31 - 1

/** How far back a rate looks: `count` samples of `sizeMs` each. */
export interface Windows {
  readonly count: number
  readonly sizeMs: number
}

interface Sample {
  readonly startMs: number
  lastMs: number
  amount: number
}

/** What a client that has been idle may use at once, with a limit of so much a second. */
export function burstOf(limit: number, { count, sizeMs }: Windows): number {
  return (limit * (count - 1) * sizeMs) / 1000
}

/** An amount over recent time, measured as Kafka measures it. Time must not step back. */
export class Rate {
  /** Oldest first. They start a window apart or more, so `count` + 1 of them are alive at most. */
  private readonly samples: Sample[] = []

  constructor(private readonly windows: Windows) {}

  /** From then on it is as good as new. */
  get expiryMs(): number {
    const newest = this.samples.at(-1)
    return newest === undefined ? -Infinity : this.expiryOf(newest)
  }

  add(amount: number, nowMs: number): void {
    const newest = this.samples.at(-1)
    if (newest !== undefined && nowMs - newest.startMs < this.windows.sizeMs) {
      newest.amount += amount
      newest.lastMs = nowMs
    } else {
      this.expire(nowMs)
      this.samples.push({ startMs: nowMs, lastMs: nowMs, amount })
    }
  }

  /** The pause after which the rate, with `extra` added now, is down to `limit` a second. */
  throttleMs(limit: number, nowMs: number, extra = 0): number {
    this.expire(nowMs)
    let total = extra
    for (const { amount } of this.samples) total += amount
    const pauseMs = Math.round((total / limit) * 1000 - this.spanMs(nowMs))
    return Math.min(Math.max(pauseMs, 0), MAX_THROTTLE_MS)
  }

  /** Missing windows count as idle ones, or a client's first request would be an endless rate. */
  private spanMs(nowMs: number): number {
    const { count, sizeMs } = this.windows
    const elapsedMs = nowMs - (this.samples[0]?.startMs ?? nowMs)
    const missing = Math.max(0, count - 1 - Math.floor(elapsedMs / sizeMs))
    return elapsedMs + missing * sizeMs
  }

  private expire(nowMs: number): void {
    const { samples } = this
    while (samples[0] !== undefined && this.expiryOf(samples[0]) <= nowMs) samples.shift()
  }

  private expiryOf({ lastMs }: Sample): number {
    return lastMs + this.windows.count * this.windows.sizeMs
  }
}
