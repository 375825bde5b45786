import { totalmem } from 'node:os'

import type { Broker } from './brokers.js'
import { hollow, listSegments, touchPages, writeBack } from './disk.js'
import type { Generator, RoundReport } from './generator.js'
import type { TrafficLoad } from './loads.js'
import type { Options } from './options.js'
import { formatNumber, showProgress } from './progress.js'
import { alternate, hasLevelled } from './statistics.js'
import { childrenCpuSeconds, cpuSeconds } from './usage.js'

/** How long past its minimum a warm-up may go on while the rate still rises. */
const EXTRA_WARM_UP_SECONDS = 12
const WARM_UP_ROUND_SECONDS = 1.5
const FILL_TIMEOUT_MS = 60_000
/** Reading takes no disk, so this only has to lie beyond what a round can reach. */
const MAX_FETCH_BYTES = 1e12
const TOUCHED_PAGES_MARGIN = 1.1

export const UNITS = {
  requests: { rate: 'requests/s', cost: 'µs a request' },
  bytes: { rate: 'MB/s', cost: 's a GB' },
} as const

export interface Round extends RoundReport {
  /** In the load's `UNITS`, as is `cost`. Bytes are those of the records' values. */
  readonly rate: number
  readonly cost: number
  readonly brokerCpuSeconds: number
  readonly generatorCpuSeconds: number
}

export interface WarmUp {
  readonly rounds: readonly Round[]
  readonly seconds: number
  readonly levelled: boolean
}

/** Both lists have one entry for each broker. */
export interface TrafficResult {
  readonly load: TrafficLoad
  readonly warmUps: readonly WarmUp[]
  readonly rounds: readonly (readonly Round[])[]
}

/** One traffic load, on a topic of its name: warm-up, then alternating rounds. */
export class Traffic {
  readonly #load: TrafficLoad
  readonly #generator: Generator
  readonly #options: Options
  readonly #maxDiskBytes: number

  constructor(load: TrafficLoad, generator: Generator, options: Options) {
    this.#load = load
    this.#generator = generator
    this.#options = options
    // Linux throttles writers from about 15% of memory dirty, which would measure the disk.
    this.#maxDiskBytes = Math.floor(
      Math.min(load.maxDiskBytes, totalmem() / 8, options.maxDiskBytes),
    )
  }

  async measure(brokers: readonly Broker[]): Promise<TrafficResult> {
    const warmUps: WarmUp[] = []
    for (const broker of brokers) {
      await this.#createTopic(broker)
      warmUps.push(await this.#warmUp(broker))
    }
    const rounds = await alternate(brokers, this.#options.rounds, async (broker, round) => {
      await this.#touchPages(broker)
      const stage = `round ${round} of ${this.#options.rounds}`
      return this.#runRound(broker, this.#options.roundSeconds, stage)
    })
    for (const broker of brokers) await this.#forEachSegment(broker, hollow)
    return { load: this.#load, warmUps, rounds }
  }

  async #createTopic(broker: Broker): Promise<void> {
    const { name, job, shape } = this.#load
    await this.#generator.createTopic(broker.address, name, shape.partitions)
    if (job === 'produce') return
    await this.#offer(broker.address, 'produce', FILL_TIMEOUT_MS)
    await this.#forEachSegment(broker, writeBack)
  }

  async #warmUp(broker: Broker): Promise<WarmUp> {
    const fixedSeconds = this.#options.warmUpSeconds
    const minSeconds = fixedSeconds ?? broker.contender.minWarmUpSeconds
    const maxSeconds = fixedSeconds ?? minSeconds + EXTRA_WARM_UP_SECONDS
    const roundSeconds = Math.min(WARM_UP_ROUND_SECONDS, minSeconds)
    // The first round is the cold figure, which should show a cold broker and not cold memory.
    await this.#touchPages(broker)
    const begunAt = performance.now()
    const rounds: Round[] = []
    for (;;) {
      rounds.push(await this.#runRound(broker, roundSeconds, `warm-up ${rounds.length + 1}`))
      const seconds = (performance.now() - begunAt) / 1000
      const levelled = seconds >= minSeconds && hasLevelled(rounds.map((round) => round.rate))
      if (levelled || seconds >= maxSeconds) return { rounds, seconds, levelled }
    }
  }

  async #runRound(broker: Broker, seconds: number, stage: string): Promise<Round> {
    const { name, job, counts, shape } = this.#load
    const brokerBefore = cpuSeconds(broker.pid)
    const generatorBefore = childrenCpuSeconds()
    const report = await this.#offer(broker.address, job, seconds * 1000)
    const brokerCpuSeconds = cpuSeconds(broker.pid) - brokerBefore
    const generatorCpuSeconds = childrenCpuSeconds() - generatorBefore
    if (job === 'produce') await this.#forEachSegment(broker, hollow)

    const megabytes = (report.records * shape.recordBytes) / 1e6
    const rate = (counts === 'requests' ? report.requests : megabytes) / report.seconds
    const cost =
      brokerCpuSeconds / (counts === 'requests' ? report.requests / 1e6 : megabytes / 1e3)
    const cores = (cpu: number) => (cpu / report.seconds).toFixed(2)
    showProgress(
      `${name}, ${broker.contender.name}, ${stage}: ${formatNumber(rate)} ${UNITS[counts].rate}, ` +
        `CPU ${formatNumber(cost)} ${UNITS[counts].cost}; ` +
        `cores: broker ${cores(brokerCpuSeconds)}, generator ${cores(generatorCpuSeconds)}`,
    )
    return { ...report, rate, cost, brokerCpuSeconds, generatorCpuSeconds }
  }

  #offer(address: string, job: TrafficLoad['job'], durationMs: number): Promise<RoundReport> {
    return this.#generator.runRound(address, {
      job,
      topic: this.#load.name,
      shape: this.#load.shape,
      threads: this.#options.generatorThreads,
      durationMs: Math.ceil(durationMs),
      maxBytes: job === 'produce' ? this.#maxDiskBytes : MAX_FETCH_BYTES,
    })
  }

  async #touchPages({ server }: Broker): Promise<void> {
    if (this.#load.job === 'fetch') return
    await touchPages(server.folder, this.#maxDiskBytes * TOUCHED_PAGES_MARGIN)
  }

  async #forEachSegment({ dataDir }: Broker, act: (segment: string) => Promise<void>) {
    const { name, shape } = this.#load
    for (const segment of await listSegments(dataDir, name, shape.partitions)) await act(segment)
  }
}
