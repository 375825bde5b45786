import type { Results } from './benchmark.js'
import { type Contender, listSettings } from './contenders.js'
import { GROWTH_LOADS } from './growth/loads.js'
import { markdownTable } from './markdown.js'
import { formatNumber } from './progress.js'
import type { Spread } from './statistics.js'

/** The table of figures, and how they were measured. */
export function formatReport(results: Results): string {
  const { date, machine, options, brokers, figures } = results
  const header = ['Load', 'Figure', ...brokers.map(({ name }) => name)]
  if (brokers.length > 1) header.push('Times better')
  const rows = figures.map(({ load, name, spreads, timesBetter }) => [
    load,
    name,
    ...[...spreads, ...(brokers.length > 1 ? [timesBetter] : [])].map(formatSpread),
  ])
  const isScaled = options.scale !== 1 && options.loads.some((load) => load in GROWTH_LOADS)
  const notes = [
    `Measured on ${date.slice(0, 10)}: median (lowest-highest); rounds: ${options.rounds}, ` +
      `of up to ${options.roundSeconds} s; generator threads: ${options.generatorThreads}.`,
    `The generator's machine: ${machine.cores} cores of ${machine.processor}; ` +
      `${machine.memoryGib} GiB; ${machine.kernel}; ${machine.fileSystem}.`,
    ...brokers.map((broker, index) => describeBroker(broker) + describeWarmUps(results, index)),
    ...results.notes,
    ...(isScaled ? [`Growth loads ran at ${options.scale} times the size in their names.`] : []),
  ]
  return `${markdownTable(header, rows, 2)}\n\n${notes.map((note) => `- ${note}`).join('\n')}`
}

function formatSpread(spread: Spread | null): string {
  if (spread === null) return '-'
  const { median, min, max } = spread
  if (min === max) return formatNumber(median)
  return `${formatNumber(median)} (${formatNumber(min)}-${formatNumber(max)})`
}

function describeBroker({ kind, name, description, settings }: Contender): string {
  if (kind === 'address') return `${name} ${description}.`
  const but = Object.keys(settings).length > 0 ? ` but for ${listSettings(settings)}` : ''
  return `${name} ${description}, on the same machine. Default settings${but}.`
}

function describeWarmUps({ traffic }: Results, brokerIndex: number): string {
  const parts = traffic.flatMap(({ load, warmUps }) => {
    const warmUp = warmUps[brokerIndex]
    if (warmUp === undefined) return []
    const caveat = warmUp.levelled ? '' : '†'
    return `${load.name} ${warmUp.seconds.toFixed(0)} s${caveat}`
  })
  const legend = parts.some((part) => part.endsWith('†')) ? ' († not shown to be level)' : ''
  return parts.length > 0 ? ` Warm-up: ${parts.join(', ')}${legend}.` : ''
}
