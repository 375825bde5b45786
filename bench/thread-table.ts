import type { Results } from './benchmark.js'
import type { Contender } from './contenders.js'
import type { TrafficLoad } from './loads.js'
import { markdownTable } from './markdown.js'
import { readingOf, type Round } from './metrics.js'
import { formatNumber } from './progress.js'
import { mean } from './statistics.js'
import { MAIN_THREAD } from './usage.js'

const MIN_SHOWN_PERCENT = 1

/** Where the CPU went in the measured rounds of each traffic load. Empty if there were none. */
export function formatThreads({ brokers, traffic }: Results): string {
  const rows = traffic.flatMap(({ load, rounds }) =>
    brokers.flatMap((broker, index) => rowsOf(load, broker, rounds[index] ?? [])),
  )
  const header = ['Load', 'Process', 'Threads, % of a core', 'Generator, %', 'JavaScript ceiling']
  return rows.length > 0 ? markdownTable(header, rows, 3) : ''
}

/** A cluster shows its leader and one follower. */
function rowsOf(load: TrafficLoad, broker: Contender, rounds: readonly Round[]): string[][] {
  const percent = (cpuSeconds: (round: Round) => number) =>
    100 * mean(rounds.map((round) => cpuSeconds(round) / round.seconds))
  const roles = load.replicas === undefined ? [''] : [', leader', ', follower']
  return roles.flatMap((role, process) => {
    const kinds = new Set(rounds.flatMap((it) => Object.keys(it.threadSeconds[process] ?? {})))
    if (kinds.size === 0) return []
    const shareOf = (kind: string) => percent((it) => it.threadSeconds[process]?.[kind] ?? 0)
    const threads = [...kinds]
      .filter((kind) => shareOf(kind) >= MIN_SHOWN_PERCENT)
      .toSorted((a, b) => shareOf(b) - shareOf(a))
      .map((kind) => `${kind} ${shareOf(kind).toFixed(0)}`)
    const generator = process === 0 ? percent((it) => it.generatorCpuSeconds).toFixed(0) : '-'
    const ceiling = broker.kind === 'klamm' ? ceilingOf(load, rounds, shareOf(MAIN_THREAD)) : '-'
    return [[load.name, broker.name + role, threads.join(', '), generator, ceiling]]
  })
}

/** The rate at which the main thread would fill a core, at the same cost a request. */
function ceilingOf(load: TrafficLoad, rounds: readonly Round[], mainPercent: number): string {
  const rates = rounds.map((round) => readingOf(load.metrics[0], round))
  if (rates[0]?.better !== 'higher') return '-'
  const ceiling = (mean(rates.map(({ value }) => value)) * 100) / mainPercent
  return `${formatNumber(ceiling)} ${rates[0].name}`
}
