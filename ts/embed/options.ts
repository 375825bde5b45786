import { inspect } from 'node:util'
import { PORT_MAX } from '../config/listener-address.js'
import { HIDDEN, mayHoldSecret } from '../config/secret.js'
import { INT_MAX } from '../config/value-types.js'
import { LOG_LEVELS, type LogLevel } from '../logging/log-level.js'
import { quoted } from '../logging/printable.js'

/** Settings under Kafka's names. One whose value is undefined counts as unset. */
type SettingValues = Readonly<Record<string, string | number | bigint | boolean | undefined>>

export interface TopicOptions {
  /** The default is the setting `num.partitions`. */
  readonly partitions?: number | undefined
  /** The default is the setting `default.replication.factor`. */
  readonly replicationFactor?: number | undefined
  /** Topic settings, such as `max.message.bytes`. */
  readonly config?: SettingValues | undefined
}

export interface BrokerOptions {
  /** The first listener's port. The default is a free one, unless `config` sets `listeners`. */
  readonly port?: number | undefined
  /** A folder that outlives the broker. The default is a temporary one, removed at stop. */
  readonly dataDir?: string | undefined
  /** Topics to create before the broker is handed over. One that exists is left as it is. */
  readonly topics?: Readonly<Record<string, TopicOptions>> | undefined
  /** Broker settings, such as `num.partitions`. */
  readonly config?: SettingValues | undefined
  /** The default is `silent`. Other levels write to standard error. */
  readonly logLevel?: LogLevel | undefined
}

export interface ClusterOptions extends BrokerOptions {
  /** How many brokers to run. The default is 3. */
  readonly brokers?: number | undefined
  /** Broker 1's port, from which the others count up. The default is a free one for each. */
  readonly port?: number | undefined
}

export interface CheckedTopic {
  readonly partitions?: number
  readonly replicationFactor?: number
  readonly config: Record<string, string>
}

/** The options as plain data, with every setting as text. */
export interface CheckedOptions {
  readonly port: number | undefined
  readonly dataDir: string | undefined
  readonly topics: Record<string, CheckedTopic>
  readonly settings: Record<string, string>
}

export interface CheckedClusterOptions extends CheckedOptions {
  readonly brokers: number
}

/** Each takes a worker, some 15 threads and its share of the process's open files. */
export const BROKERS_MAX = 32
const DEFAULT_BROKERS = 3
const OPTION_NAMES = ['port', 'dataDir', 'topics', 'config', 'logLevel']

/** Throws a TypeError that names the wrong option. The settings themselves are judged later. */
export function checkOptions(options: unknown): CheckedOptions {
  const path = 'startBroker: options'
  return checkCommon(path, fields(path, options, OPTION_NAMES))
}

export function checkClusterOptions(options: unknown): CheckedClusterOptions {
  const path = 'startCluster: options'
  const { brokers = DEFAULT_BROKERS, ...rest } = fields(path, options, ['brokers', ...OPTION_NAMES])
  return {
    ...checkCommon(path, rest),
    brokers: integer(`${path}.brokers`, brokers, 1, BROKERS_MAX),
  }
}

function checkCommon(path: string, options: Record<string, unknown>): CheckedOptions {
  const { port, dataDir, topics, config, logLevel } = options
  if (dataDir !== undefined && (typeof dataDir !== 'string' || dataDir === '')) {
    throw wrong(`${path}.dataDir`, dataDir, 'the path of a folder')
  }
  const level = LOG_LEVELS.find((known) => known === logLevel)
  if (level !== logLevel)
    throw wrong(`${path}.logLevel`, logLevel, `one of ${LOG_LEVELS.join(', ')}`)

  const settings = asText(`${path}.config`, config)
  settings['klamm.log.level'] = level ?? settings['klamm.log.level'] ?? 'silent'
  settings['klamm.profile'] ??= 'development'
  const defaultPort = settings['listeners'] === undefined ? 0 : undefined
  return {
    port: port === undefined ? defaultPort : integer(`${path}.port`, port, 0, PORT_MAX),
    dataDir,
    topics: Object.fromEntries(
      entries(`${path}.topics`, topics).map(([name, topic]) => {
        return [name, checkTopic(`${path}.topics[${quoted(name)}]`, topic)]
      }),
    ),
    settings,
  }
}

function checkTopic(path: string, topic: unknown): CheckedTopic {
  const { config, ...counts } = fields(path, topic, ['partitions', 'replicationFactor', 'config'])
  return {
    ...Object.fromEntries(
      Object.entries(counts).map(([name, count]) => {
        return [name, integer(`${path}.${name}`, count, 1, INT_MAX)]
      }),
    ),
    config: asText(`${path}.config`, config),
  }
}

function asText(path: string, settings: unknown): Record<string, string> {
  return Object.fromEntries(
    entries(path, settings).map(([name, value]) => {
      if (!['string', 'number', 'bigint', 'boolean'].includes(typeof value)) {
        // A Buffer or an array here is often a key, so only its kind is shown.
        const kind = value === null ? 'null' : Object.prototype.toString.call(value).slice(8, -1)
        throw new TypeError(
          `${path}[${quoted(name)}] must be a string, a number or a boolean, not ${kind}.`,
        )
      }
      return [name, String(value)]
    }),
  )
}

function fields(path: string, value: unknown, names: readonly string[]): Record<string, unknown> {
  const given = entries(path, value)
  const unknown = given.find(([name]) => !names.includes(name))
  if (unknown !== undefined) {
    throw new TypeError(`${path} has no field ${quoted(unknown[0])}. It takes ${names.join(', ')}.`)
  }
  return Object.fromEntries(given)
}

function entries(path: string, value: unknown): [string, unknown][] {
  if (value === undefined) return []
  // The tag tells an object from an array or a Map in any realm; instanceof fails under Jest.
  if (value === null || Object.prototype.toString.call(value) !== '[object Object]') {
    throw wrong(path, value, 'a plain object')
  }
  return Object.entries(value).filter(([, field]) => field !== undefined)
}

function integer(path: string, value: unknown, min: number, max: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) {
    return value
  }
  throw wrong(path, value, `an integer from ${min} to ${max}`)
}

function wrong(path: string, value: unknown, expected: string): TypeError {
  const shown = inspect(value, {
    depth: 0,
    maxStringLength: 80,
    maxArrayLength: 5,
    breakLength: Infinity,
  })
  const isSecret = mayHoldSecret(inspect(value))
  return new TypeError(`${path} must be ${expected}, not ${isSecret ? HIDDEN : shown}.`)
}
