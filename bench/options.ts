import { availableParallelism } from 'node:os'

import { Command, InvalidArgumentError, Option } from 'commander'

import { BROKER_NAMES, type Settings } from './contenders.js'
import { EMBED_LOADS } from './embed/loads.js'
import { GROWTH_LOADS } from './growth/loads.js'
import { CLUSTER_LOADS, NODE_LOADS, TLS_LOADS } from './loads.js'

export interface Options {
  readonly loads: readonly string[]
  /** Each is `klamm`, `kafka` or `host:port`. */
  readonly brokers: readonly string[]
  readonly quick?: boolean
  readonly rounds: number
  readonly longRounds: number
  readonly roundSeconds: number
  /** When unset, each broker is warmed until its rate has levelled. */
  readonly warmUpSeconds?: number
  readonly scale: number
  readonly maxDiskBytes: number
  readonly generatorThreads: number
  readonly acls?: boolean
  readonly klammSet?: Settings
  readonly kafkaSet?: Settings
  readonly json?: string
  readonly svg?: string
}

type Flags = Omit<Options, 'loads'> & { readonly loads?: string[]; readonly only?: string }

/** These need nothing but an address. */
const ONE_NODE_TRAFFIC = [...NODE_LOADS.map(({ name }) => name), 'tools']
const CLUSTER_TRAFFIC = CLUSTER_LOADS.map(({ name }) => name)
const QUICK_LOADS = [
  ...ONE_NODE_TRAFFIC,
  ...CLUSTER_TRAFFIC,
  'start',
  'memory',
  'idle',
  ...Object.keys(EMBED_LOADS),
]
const USUAL_LOADS = [...QUICK_LOADS, ...TLS_LOADS.map(({ name }) => name), 'settle', 'failover']
const ALL_LOADS = [...USUAL_LOADS, ...Object.keys(GROWTH_LOADS)]
const TUNING_WARM_UP_SECONDS = 2

export function parseOptions(args: readonly string[]): Options {
  const command = new Command('npm run bench --')
    .description('Runs the same loads against Klamm and Apache Kafka, and prints a Markdown table.')
    .option('--loads <names>', `separated by commas: ${ALL_LOADS.join(', ')}`, parseLoads)
    .option(
      '--brokers <a,b>',
      'two of klamm, kafka and host:port; kafka,kafka shows the noise',
      parsePair,
      [...BROKER_NAMES],
    )
    .addOption(
      new Option('--only <broker>', 'one broker; klamm gets a short warm-up, for tuning')
        .argParser(parseBroker)
        .conflicts('brokers'),
    )
    .addOption(
      new Option('--quick', 'short rounds and warm-ups, without TLS, settle and failover').implies({
        rounds: 3,
        roundSeconds: 1,
      }),
    )
    .option('--rounds <n>', 'measured rounds of each load', parseCount, 5)
    .option('--long-rounds <n>', 'how often failover and the growth loads run', parseCount, 1)
    .option('--round-seconds <s>', 'the longest that a round lasts', parsePositive, 2)
    .option('--warm-up-seconds <s>', 'a fixed warm-up, in place of "until level"', parsePositive)
    .option('--scale <factor>', 'multiplies the size of the growth loads', parsePositive, 1)
    .option('--max-disk-bytes <n>', 'the most that a round writes', parseCount, 3e9)
    .option(
      '--generator-threads <n>',
      'threads that offer the load',
      parseCount,
      Math.ceil(availableParallelism() / 2),
    )
    .option('--acls', 'the brokers that it starts check each request against ACLs')
    .option('--klamm-set <name=value>', 'a setting for Klamm; may be repeated', addSetting)
    .option('--kafka-set <name=value>', 'a setting for Kafka; may be repeated', addSetting)
    .option('--json <file>', 'also write the figures and every round to a file')
    .addOption(new Option('--svg <file>', 'also draw the ratios as a chart').conflicts('only'))
    .parse(args, { from: 'user' })
  const { only, ...flags } = command.opts<Flags>()
  const brokers = only === undefined ? flags.brokers : [only]
  return {
    warmUpSeconds: only === 'klamm' ? TUNING_WARM_UP_SECONDS : undefined,
    ...flags,
    brokers,
    loads: chooseLoads(flags, brokers),
  }
}

function chooseLoads({ loads, quick }: Flags, brokers: readonly string[]): readonly string[] {
  const address = brokers.find(isAddress)
  if (address === undefined) return loads ?? (quick ? QUICK_LOADS : USUAL_LOADS)
  const possible = [...ONE_NODE_TRAFFIC, ...CLUSTER_TRAFFIC]
  const impossible = loads?.find((load) => !possible.includes(load))
  if (impossible === undefined) return loads ?? ONE_NODE_TRAFFIC
  throw new Error(
    `${impossible} needs brokers that the benchmark starts. For ${address}, choose from ${possible.join(', ')}`,
  )
}

function parseLoads(text: string): string[] {
  const loads = [...new Set(text.split(','))]
  if (loads.every((load) => ALL_LOADS.includes(load))) return loads
  throw new InvalidArgumentError(`Choose from ${ALL_LOADS.join(', ')}.`)
}

function isAddress(text: string): boolean {
  return /^[^\s/@]+:\d+$/.test(text) && URL.canParse(`tcp://${text}`)
}

function parseBroker(text: string): string {
  if (isAddress(text) || BROKER_NAMES.some((name) => name === text)) return text
  throw new InvalidArgumentError(`Give ${BROKER_NAMES.join(', ')} or host:port.`)
}

function parsePair(text: string): string[] {
  const brokers = text.split(',').map(parseBroker)
  if (brokers.length !== 2) throw new InvalidArgumentError('Name two brokers, or use --only.')
  return brokers
}

function parseCount(text: string): number {
  const count = Number(text)
  if (Number.isSafeInteger(count) && count > 0) return count
  throw new InvalidArgumentError('Give a whole number above 0.')
}

export function parsePositive(text: string): number {
  const number = Number(text)
  if (Number.isFinite(number) && number > 0) return number
  throw new InvalidArgumentError('Give a number above 0.')
}

function addSetting(text: string, earlier: Settings | undefined): Settings {
  const equals = text.indexOf('=')
  if (equals < 1) throw new InvalidArgumentError('Write it as name=value.')
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) }
}
