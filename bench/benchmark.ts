import { type Contender, contenderOf } from './contenders.js'
import type { Deployment } from './deployment.js'
import { measureEmbedded } from './embed/loads.js'
import { measureFailover } from './failover/scenarios.js'
import type { Figure } from './figures.js'
import type { Generator } from './generator.js'
import { measureSettle } from './groups/settle.js'
import { GROWTH_LOADS } from './growth/loads.js'
import { CLUSTER_LOADS, NODE_LOADS, TLS_LOADS, type TrafficLoad } from './loads.js'
import { describeMachine, type Machine } from './machine.js'
import type { Options } from './options.js'
import { measureIdle, measureStart, noteMemory } from './resources.js'
import { Run } from './run.js'
import { measureTools, TOOLS_LAYOUT } from './tools.js'
import { compareTraffic, type TrafficResult } from './traffic.js'

export const FORMAT_VERSION = 1

/** What `--json` writes. Lists with one entry for each broker follow the order of `brokers`. */
export interface Results {
  readonly formatVersion: typeof FORMAT_VERSION
  readonly date: string
  readonly machine: Machine
  readonly options: Options
  readonly brokers: readonly Contender[]
  readonly notes: readonly string[]
  readonly figures: readonly Figure[]
  readonly traffic: readonly TrafficResult[]
  /** Why the run ended early. It then has the figures of the loads before. */
  readonly failure?: string
}

export async function runBenchmark(
  options: Options,
  generator: Generator,
  signal?: AbortSignal,
): Promise<Results> {
  const date = new Date().toISOString()
  const machine = describeMachine()
  const brokers = await Promise.all(options.brokers.map((name) => contenderOf(name, options)))
  const run = new Run(options, brokers, generator, signal)
  if (options.acls) run.notes.add('The brokers that were started check ACLs.')
  const traffic: TrafficResult[] = []
  const failure = await runLoads(run, traffic).then(
    () => undefined,
    (error: Error) => error.message,
  )
  run.close()
  const figures = options.loads.flatMap((load) => run.figures.filter((it) => it.load === load))
  const notes = [...run.notes]
  const formatVersion = FORMAT_VERSION
  return { formatVersion, date, machine, options, brokers, notes, figures, traffic, failure }
}

async function runLoads(run: Run, traffic: TrafficResult[]): Promise<void> {
  const wantsAny = (loads: readonly TrafficLoad[], ...others: string[]) =>
    [...loads.map(({ name }) => name), ...others].some((name) => run.wants(name))
  const offer = async (loads: readonly TrafficLoad[], deployments: Deployment[]) => {
    for (const load of loads) {
      if (run.wants(load.name)) traffic.push(await compareTraffic(run, load, deployments))
    }
  }

  // First, while no other broker runs.
  if (run.wants('start')) await measureStart(run)
  await measureEmbedded(run)

  // One process of each broker serves all of these: it warms up once, and its peak covers them.
  if (wantsAny(NODE_LOADS, 'memory', 'idle', 'tools')) {
    await run.withAll(run.wants('tools') ? TOOLS_LAYOUT : {}, async (deployments) => {
      if (run.wants('memory')) await noteMemory(run, deployments, 'when idle')
      await offer(NODE_LOADS, deployments)
      if (run.wants('tools')) await measureTools(run, deployments)
      if (run.wants('memory') && wantsAny(NODE_LOADS, 'tools')) {
        await noteMemory(run, deployments, 'at peak')
      }
      if (run.wants('idle')) await measureIdle(run, deployments)
    })
  }
  if (wantsAny(TLS_LOADS)) {
    await run.withAll({ hasTls: true }, (deployments) => offer(TLS_LOADS, deployments))
  }
  if (run.wants('settle')) await measureSettle(run)
  if (wantsAny(CLUSTER_LOADS, 'failover')) {
    await run.withAll({ isCluster: true }, async (deployments) => {
      await offer(CLUSTER_LOADS, deployments)
      if (run.wants('failover')) await measureFailover(run, deployments)
    })
  }
  for (const [name, measure] of Object.entries(GROWTH_LOADS)) {
    if (run.wants(name)) await measure(run, name)
  }
}
