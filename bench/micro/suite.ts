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

  time(name: string, operation: () => unknown): Promise<void> {
    return this.#run(name, { fn: () => (this.sink = operation()) })
  }

  timeAsync(name: string, operation: () => Promise<unknown>): Promise<void> {
    return new Promise((resolve, reject) => {
      const fn = (deferred: Benchmark.Deferred) =>
        void operation().then(() => deferred.resolve(), reject)
      this.#run(name, { fn, defer: true }).then(resolve, reject)
    })
  }

  async #run(name: string, options: Benchmark.Options): Promise<void> {
    if (!name.includes(this.#filter)) return
    const benchmark = new Benchmark(name, { ...options, maxTime: this.#seconds })
    await new Promise((resolve) => benchmark.on('complete', resolve).run({ async: true }))
    if (benchmark.error) throw benchmark.error
    const nanoseconds = benchmark.stats.mean * 1e9
    showProgress(`${name}: ${formatNumber(nanoseconds)} ns`)
    this.timings.push({ name, nanoseconds, marginPercent: benchmark.stats.rme })
  }
}
