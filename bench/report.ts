import type { Contender, Settings } from './brokers.js'
import { settleSettings } from './groups/settle.js'
import { markdownTable } from './markdown.js'
import type { Options } from './options.js'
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
    ...[...spreads, ...(brokers.length > 1 ? [timesBetter] : [])].map(formatSpread),
  ])
  const notes = [
    `Measured on ${date.slice(0, 10)}: median (lowest-highest); rounds: ${options.rounds}, ` +
      `of up to ${options.roundSeconds} s; generator threads: ${options.generatorThreads}.`,
    `Machine: ${machine.cores} cores of ${machine.processor}, shared with the generator; ` +
      `${machine.memoryGib} GiB; ${machine.kernel}; data on ${machine.fileSystem}.`,
    ...brokers.map(
      (broker, index) =>
        describeBroker(broker) + describeSettle(options, index) + describeWarmUps(results, index),
    ),
  ]
  return `${markdownTable(header, rows, 2)}\n\n${notes.map((note) => `- ${note}`).join('\n')}`
}

function formatSpread(spread: Spread | undefined): string {
  if (spread === undefined) return '-'
  const { median, min, max } = spread
  if (min === max) return formatNumber(median)
  return `${formatNumber(median)} (${formatNumber(min)}-${formatNumber(max)})`
}

function describeBroker({ name, version, runtime, settings }: Contender): string {
  const but = Object.keys(settings).length > 0 ? ` but for ${listSettings(settings)}` : ''
  return `${name} ${version} on ${runtime}. Default settings${but}.`
}

function describeSettle(options: Options, brokerIndex: number): string {
  const name = options.brokers[brokerIndex]
  if (name === undefined || !options.loads.includes('settle')) return ''
  return ` For settle: ${listSettings(settleSettings(name, options))}.`
}

function listSettings(settings: Settings): string {
  return Object.entries(settings)
    .map(([key, value]) => `\`${key}=${value}\``)
    .join(', ')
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
