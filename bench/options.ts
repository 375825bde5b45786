import { availableParallelism } from 'node:os'

import { Command, InvalidArgumentError, Option } from 'commander'

import { CONTENDERS, type ContenderName, type Settings } from './brokers.js'
import { LOAD_NAMES } from './loads.js'

export interface Options {
  readonly loads: readonly string[]
  readonly brokers: readonly ContenderName[]
  readonly rounds: number
  readonly roundSeconds: number
  /** When unset, each broker is warmed until its rate has levelled. */
  readonly warmUpSeconds?: number
  readonly maxDiskBytes: number
  readonly generatorThreads: number
  readonly klammSet?: Settings
  readonly kafkaSet?: Settings
  readonly json?: string
}

const TUNING_WARM_UP_SECONDS = 3
const BROKER_NAMES = Object.keys(CONTENDERS) as ContenderName[]

export function parseOptions(args: readonly string[]): Options {
  const command = new Command('npm run bench --')
    .description('Runs the same loads against Klamm and Apache Kafka, and prints a Markdown table.')
    .option('--loads <names>', 'which loads, separated by commas', parseLoads, LOAD_NAMES)
    .option('--brokers <a,b>', 'which two; kafka,kafka shows the noise', parsePair, BROKER_NAMES)
    .addOption(
      new Option('--only <broker>', 'one broker; klamm gets a short warm-up, for tuning')
        .choices(BROKER_NAMES)
        .conflicts('brokers'),
    )
    .option('--rounds <n>', 'measured rounds of each load', parseCount, 5)
    .option('--round-seconds <s>', 'the longest that a round lasts', parseSeconds, 3)
    .option('--warm-up-seconds <s>', 'a fixed warm-up, in place of "until level"', parseSeconds)
    .option('--max-disk-bytes <n>', 'the most that a round writes', parseCount, 3e9)
    .option(
      '--generator-threads <n>',
      'threads that offer the load',
      parseCount,
      Math.ceil(availableParallelism() / 2),
    )
    .option('--klamm-set <name=value>', 'a setting for Klamm; may be repeated', addSetting)
    .option('--kafka-set <name=value>', 'a setting for Kafka; may be repeated', addSetting)
    .option('--json <file>', 'also write the figures and every round to a file')
    .parse(args, { from: 'user' })
  const { only, ...options } = command.opts<Options & { only?: ContenderName }>()
  if (only === undefined) return options
  const warmUpSeconds = only === 'klamm' ? TUNING_WARM_UP_SECONDS : undefined
  return { warmUpSeconds, ...options, brokers: [only] }
}

function parseNames<Name extends string>(text: string, known: readonly Name[]): Name[] {
  return text.split(',').map((given) => {
    const name = known.find((candidate) => candidate === given)
    if (name === undefined) throw new InvalidArgumentError(`Choose from ${known.join(', ')}.`)
    return name
  })
}

function parseLoads(text: string): string[] {
  return parseNames(text, LOAD_NAMES)
}

function parsePair(text: string): ContenderName[] {
  const names = parseNames(text, BROKER_NAMES)
  if (names.length !== 2) throw new InvalidArgumentError('Name two brokers, or use --only.')
  return names
}

function parseCount(text: string): number {
  const count = Number(text)
  if (Number.isSafeInteger(count) && count > 0) return count
  throw new InvalidArgumentError('Give a whole number above 0.')
}

export function parseSeconds(text: string): number {
  const seconds = Number(text)
  if (Number.isFinite(seconds) && seconds > 0) return seconds
  throw new InvalidArgumentError('Give a number above 0.')
}

function addSetting(text: string, earlier: Settings | undefined): Settings {
  const equals = text.indexOf('=')
  if (equals < 1) throw new InvalidArgumentError('Write it as name=value.')
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) }
}
