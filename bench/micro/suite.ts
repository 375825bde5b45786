import Benchmark from 'benchmark'

import { formatNumber, showProgress } from '../progress.js'

export interface Timing {
  readonly name: string
  readonly nanoseconds: number
  /** The relative margin of error, at 95% confidence. */
  readonly marginPercent: number
}

/** Times cases one after the other with benchmark.js. */
export class Suite {
  readonly timings: Timing[] = []
  /** Takes every result, so that the compiler cannot drop the work behind it. */
  sink: unknown
  readonly #filter: string
  readonly #seconds: number

  constructor(filter: string, seconds: number) {
    this.#filter = filter
    this.#seconds = seconds
  }

  time(name: string, operation: () => unknown): void {
    if (!name.includes(this.#filter)) return
    const fn = () => (this.sink = operation())
    this.#record(name, new Benchmark({ fn, maxTime: this.#seconds }).run())
  }

  async timeAsync(name: string, operation: () => Promise<void>): Promise<void> {
    if (!name.includes(this.#filter)) return
    const benchmark = await new Promise<Benchmark>((resolve, reject) => {
      const fn = (deferred: Benchmark.Deferred) =>
        void operation().then(() => deferred.resolve(), reject)
      const running = new Benchmark({ fn, defer: true, maxTime: this.#seconds })
      running.on('complete', () => resolve(running)).run()
    })
    this.#record(name, benchmark)
  }

  #record(name: string, { error, stats }: Benchmark): void {
    if (error) throw error
    const nanoseconds = stats.mean * 1e9
    showProgress(`${name}: ${formatNumber(nanoseconds)} ns`)
    this.timings.push({ name, nanoseconds, marginPercent: stats.rme })
  }
}
