import { setTimeout as delay } from 'node:timers/promises'

import { type Contender, listSettings } from './contenders.js'
import { deploy, type Deployment, type Layout } from './deployment.js'
import { type Figure, figuresOf, formatReadings, type Reading, type Readings } from './figures.js'
import type { Generator } from './generator.js'
import type { Options } from './options.js'
import { showProgress } from './progress.js'
import { alternate } from './statistics.js'

/** What every load works with, and where it leaves its figures. */
export class Run {
  readonly figures: Figure[] = []
  /** Sentences for the report. */
  readonly notes = new Set<string>()
  readonly #releases: (() => void)[] = []

  constructor(
    readonly options: Options,
    readonly contenders: readonly Contender[],
    readonly generator: Generator,
    readonly signal?: AbortSignal,
  ) {}

  wants(load: string): boolean {
    return this.options.loads.includes(load)
  }

  /** A growth load's size at `--scale`. */
  scaled(size: number): number {
    return Math.max(1, Math.round(size * this.options.scale))
  }

  sleep(seconds: number): Promise<void> {
    return delay(seconds * 1000, undefined, { signal: this.signal })
  }

  /** The memory stays touched until `close`. */
  async touchPages(bytes: number): Promise<void> {
    this.#releases.push(await this.generator.touchPages(bytes))
  }

  close(): void {
    for (const release of this.#releases.splice(0)) release()
  }

  /** The least that the next load warms a deployment. */
  warmUpSeconds({ contender, isWarm }: Deployment): number {
    const seconds = contender.warmUpSeconds[isWarm ? 'later' : 'first']
    if (this.options.warmUpSeconds !== undefined) return this.options.warmUpSeconds
    return this.options.quick ? seconds / 2 : seconds
  }

  record(load: string, readings: Readings): void {
    this.figures.push(...figuresOf(load, readings))
  }

  /** Measures the subjects, one for each broker, in alternating rounds, and records the figures. */
  async compare<Subject>(
    load: string,
    subjects: readonly Subject[],
    rounds: number,
    measure: (subject: Subject) => Promise<readonly Reading[]>,
  ): Promise<void> {
    const readings = await alternate(
      [...subjects.entries()],
      rounds,
      async ([at, subject], round) => {
        this.signal?.throwIfAborted()
        const measured = await measure(subject)
        const stage = `${load}, ${this.contenders[at]?.name}, round ${round} of ${rounds}`
        if (measured.length > 0) showProgress(`${stage}: ${formatReadings(measured)}`)
        return measured
      },
    )
    this.record(load, readings)
  }

  /** Runs all contenders side by side for as long as `act` takes. */
  async withAll(layout: Layout, act: (deployments: Deployment[]) => Promise<void>): Promise<void> {
    const nest = (deployments: Deployment[]): Promise<void> => {
      const next = this.contenders[deployments.length]
      if (next === undefined) return act(deployments)
      return this.withOne(next, layout, (deployment) => nest([...deployments, deployment]))
    }
    await nest([])
  }

  async withOne<Result>(
    contender: Contender,
    layout: Layout,
    act: (deployment: Deployment) => Promise<Result>,
  ): Promise<Result> {
    const verb = contender.kind === 'address' ? 'Reaching' : 'Starting'
    showProgress(`${verb} ${contender.name}${layout.isCluster ? "'s cluster" : ''}`)
    const hasAcls = this.options.acls
    const deployment = await deploy(contender, { hasAcls, ...layout }, this.generator, this.signal)
    try {
      return await act(deployment)
    } catch (error) {
      // A broker's last words say more than a lost connection.
      const ended = deployment.brokers.filter(({ server }) => !server.isRunning)
      const endings = ended.map(({ server }) => server.failure('is not running').message)
      if (endings.length === 0) throw error
      throw new Error([(error as Error).message, ...endings].join('\n'), { cause: error })
    } finally {
      await deployment.close()
    }
  }

  /** A growth load: each round has new processes, and one broker's data exists at a time. */
  inTurn(
    load: string,
    layout: Layout,
    measure: (deployment: Deployment) => Promise<readonly Reading[]>,
  ): Promise<void> {
    this.noteSettings(load, layout)
    return this.compare(load, this.contenders, this.options.longRounds, (contender) =>
      this.withOne(contender, layout, measure),
    )
  }

  noteSettings(load: string, { settings }: Layout): void {
    for (const contender of this.contenders) {
      if (settings === undefined || contender.kind === 'address') continue
      const own = Object.entries(settings(contender)).filter(
        ([key]) => !(key in contender.settings),
      )
      this.notes.add(`For ${load}, ${contender.name} has ${listSettings(Object.fromEntries(own))}.`)
    }
  }
}
