import { freemem, totalmem } from 'node:os'

import type { Deployment } from './deployment.js'
import { writeBack } from './disk.js'
import { formatReadings } from './figures.js'
import type { RoundJob, RoundReport } from './generator.js'
import type { TrafficLoad } from './loads.js'
import { readingOf, readingsOf, type Round } from './metrics.js'
import { showProgress } from './progress.js'
import type { Run } from './run.js'
import { hasLevelled, LEVEL_ROUNDS } from './statistics.js'
import type { Topic } from './topics.js'
import { childrenCpuSeconds, watchThreads } from './usage.js'

/** How far past its minimum a warm-up may go on while it still gains. */
const MAX_WARM_UP_FACTOR = 1.4
const MAX_WARM_UP_ROUND_SECONDS = 1.5
const FILL_TIMEOUT_MS = 60_000
/** Reading takes no disk, so this only has to lie beyond what a round can reach. */
export const MAX_FETCH_BYTES = 1e12
/** A JVM takes its heap from the touched memory, too. */
const TOUCHED_SPARE_BYTES = 1.5e9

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

/** Warm-up, then alternating rounds. */
export async function compareTraffic(
  run: Run,
  load: TrafficLoad,
  deployments: readonly Deployment[],
): Promise<TrafficResult> {
  const areCold = deployments.every(({ isWarm, brokers }) => !isWarm && brokers.length > 0)
  const subjects: { traffic: Traffic; warmUp: WarmUp; rounds: Round[] }[] = []
  for (const deployment of deployments) {
    const traffic = await Traffic.open(run, load, deployment)
    subjects.push({ traffic, warmUp: await traffic.warmUp(), rounds: [] })
  }
  await run.compare(load.name, subjects, run.options.rounds, async ({ traffic, rounds }) => {
    const round = await traffic.measure()
    rounds.push(round)
    return readingsOf(load.metrics, round)
  })
  const warmUps = subjects.map(({ warmUp }) => warmUp)
  if (areCold) {
    const cold = (round: Round) => {
      const reading = readingOf(load.metrics[0], round)
      return [{ ...reading, name: `cold, ${reading.name}` }]
    }
    run.record(
      load.name,
      warmUps.map(({ rounds }) => rounds.slice(0, 1).map(cold)),
    )
  }
  for (const { traffic } of subjects) await traffic.close()
  return { load, warmUps, rounds: subjects.map(({ rounds }) => rounds) }
}

/** One traffic load on one deployment, with a topic of its own. */
export class Traffic {
  readonly #run: Run
  readonly #load: TrafficLoad
  readonly #deployment: Deployment
  /** For each replica. */
  readonly #maxDiskBytes: number
  #topic: Topic

  private constructor(run: Run, load: TrafficLoad, deployment: Deployment, topic: Topic) {
    this.#run = run
    this.#load = load
    this.#deployment = deployment
    this.#topic = topic
    // Linux throttles writers from about 15% of memory dirty, which would measure the disk.
    const bytes = Math.min(load.maxDiskBytes, totalmem() / 8, run.options.maxDiskBytes)
    this.#maxDiskBytes = Math.floor(bytes / (load.replicas ?? 1))
  }

  static async open(run: Run, load: TrafficLoad, deployment: Deployment): Promise<Traffic> {
    const traffic = new Traffic(run, load, deployment, await createTopic(load, deployment))
    if (load.job === 'fetch') {
      await traffic.#offer('produce', FILL_TIMEOUT_MS)
      await deployment.forEachSegment(traffic.#topic, writeBack)
    } else if (deployment.brokers.length > 0) {
      const bytes = traffic.#maxDiskBytes * (load.replicas ?? 1) + TOUCHED_SPARE_BYTES
      await run.touchPages(Math.floor(Math.min(bytes, freemem() / 2)))
    }
    return traffic
  }

  async warmUp(): Promise<WarmUp> {
    const { name, metrics } = this.#load
    const { warmUpSeconds, quick } = this.#run.options
    if (this.#load.warmsAnew) this.#deployment.isWarm = false
    const minSeconds = this.#run.warmUpSeconds(this.#deployment)
    const isFixed = warmUpSeconds !== undefined || quick
    const maxSeconds = minSeconds * (isFixed ? 1 : MAX_WARM_UP_FACTOR)
    const roundSeconds = Math.min(MAX_WARM_UP_ROUND_SECONDS, minSeconds / LEVEL_ROUNDS)
    const begunAt = performance.now()
    const rounds: Round[] = []
    const speeds: number[] = []
    this.#deployment.isWarm = true
    for (;;) {
      const round = await this.#runRound(roundSeconds)
      const stage = `${name}, ${this.#deployment.contender.name}, warm-up ${rounds.push(round)}`
      showProgress(`${stage}: ${formatReadings(readingsOf(metrics, round))}`)
      const { value, better } = readingOf(metrics[0], round)
      speeds.push(better === 'higher' ? value : 1 / value)
      const seconds = (performance.now() - begunAt) / 1000
      const levelled = seconds >= minSeconds && hasLevelled(speeds)
      if (levelled || seconds >= maxSeconds) return { rounds, seconds, levelled }
    }
  }

  /** `beside` gets the round's own work, without what prepares it and tidies after it. */
  async measure(beside?: (offer: () => Promise<RoundReport>) => Promise<RoundReport>) {
    const { roundSeconds } = this.#run.options
    const round = await this.#runRound(roundSeconds, beside)
    // With a follower out of the ISR, the leader would have waited for fewer copies.
    if (!(await this.#deployment.topics.isInSync(this.#topic))) {
      throw new Error(`A replica of ${this.#deployment.contender.name} fell out of sync`)
    }
    return round
  }

  close(): Promise<void> {
    return this.#deployment.discard(this.#topic)
  }

  async #runRound(
    seconds: number,
    beside = (offer: () => Promise<RoundReport>) => offer(),
  ): Promise<Round> {
    const deployment = this.#deployment
    const watches = deployment.brokers.map(({ pid }) => watchThreads(pid))
    const brokerBefore = deployment.cpuSeconds()
    const generatorBefore = childrenCpuSeconds()
    const report = await beside(() => this.#offer(this.#load.job, seconds * 1000))
    const round = {
      ...report,
      megabytes: (report.records * this.#load.shape.recordBytes) / 1e6,
      brokerCpuSeconds: deployment.cpuSecondsSince(brokerBefore),
      generatorCpuSeconds: childrenCpuSeconds() - generatorBefore,
      threadSeconds: watches.map((watch) => watch()),
    }
    if (this.#load.job !== 'fetch') await this.#freeDisk()
    return round
  }

  async #freeDisk(): Promise<void> {
    await this.#deployment.discard(this.#topic)
    if (this.#deployment.contender.kind === 'address') {
      this.#topic = await createTopic(this.#load, this.#deployment)
    }
  }

  #offer(job: RoundJob['job'], durationMs: number): Promise<RoundReport> {
    return this.#run.generator.runRound(this.#topic.leaderAddress, {
      job,
      topic: this.#topic.name,
      shape: this.#load.shape,
      threads: this.#run.options.generatorThreads,
      durationMs: Math.ceil(durationMs),
      maxBytes: job === 'fetch' ? MAX_FETCH_BYTES : this.#maxDiskBytes,
      stamps: job === 'deliver',
      tls: this.#deployment.tls,
    })
  }
}

export function createTopic(load: TrafficLoad, { topics }: Deployment): Promise<Topic> {
  const { name, shape, replicas, topicConfig } = load
  return topics.create(name, { partitions: shape.partitions, replicas, config: topicConfig })
}
