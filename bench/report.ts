import type { Contender } from './brokers.js'
import { markdownTable } from './markdown.js'
import { formatNumber } from './progress.js'
import type { Results } from './run.js'
import type { Spread } from './statistics.js'

export function formatReport(results: Results): string {
  const { date, machine, options, brokers, figures } = results
  const header = ['Load', 'Figure', ...brokers.map(({ name }) => name)]
  if (brokers.length > 1) header.push('Times better')
  const rows = figures.map(({ load, name, spreads, timesBetter }) => [
    load,
    name,
    ...[...spreads, ...(timesBetter ? [timesBetter] : [])].map(formatSpread),
  ])
  const notes = [
    `Measured on ${date.slice(0, 10)}: median (lowest-highest); rounds: ${options.rounds}, ` +
      `of up to ${options.roundSeconds} s; generator threads: ${options.generatorThreads}.`,
    `Machine: ${machine.cores} cores of ${machine.processor}, shared with the generator; ` +
      `${machine.memoryGib} GiB; ${machine.kernel}; data on ${machine.fileSystem}.`,
    ...brokers.map((broker, index) => describeBroker(broker) + describeWarmUps(results, index)),
  ]
  return `${markdownTable(header, rows, 2)}\n\n${notes.map((note) => `- ${note}`).join('\n')}`
}

function formatSpread({ median, min, max }: Spread): string {
  if (min === max) return formatNumber(median)
  return `${formatNumber(median)} (${formatNumber(min)}-${formatNumber(max)})`
}

function describeBroker({ name, version, runtime, settings }: Contender): string {
  const changed = Object.entries(settings).map(([key, value]) => `\`${key}=${value}\``)
  const but = changed.length > 0 ? ` but for ${changed.join(', ')}` : ''
  return `${name} ${version} on ${runtime}. Default settings${but}.`
}

function describeWarmUps({ traffic }: Results, brokerIndex: number): string {
  const parts = traffic.flatMap(({ load, warmUps }) => {
    const warmUp = warmUps[brokerIndex]
    if (warmUp === undefined) return []
    const caveat = warmUp.levelled ? '' : ' (not shown to be level)'
    return `${load.name} ${warmUp.seconds.toFixed(0)} s${caveat}`
  })
  return parts.length > 0 ? ` Warm-up: ${parts.join(', ')}.` : ''
}
