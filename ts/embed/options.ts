import { PORT_MAX } from '../config/listener-address.js'
import { INT_MAX } from '../config/value-types.js'
import { LOG_LEVELS, type LogLevel } from '../logging/log-level.js'
import { quoted } from '../logging/printable.js'
import { entries, fields, integer, oneOf, text } from './checks.js'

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
  /** A folder that `snapshot()` has made. The broker starts from a temporary copy of it. */
  readonly snapshot?: string | undefined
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
  readonly isFolderTemporary?: boolean
  readonly snapshot?: string | undefined
  readonly topics: Record<string, CheckedTopic>
  readonly settings: Record<string, string>
}

export interface CheckedClusterOptions extends CheckedOptions {
  readonly brokers: number
}

/** Each takes a worker, some 15 threads and its share of the process's open files. */
export const BROKERS_MAX = 32
const DEFAULT_BROKERS = 3
const OPTION_NAMES = ['port', 'dataDir', 'snapshot', 'topics', 'config', 'logLevel']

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
  const { port, dataDir, snapshot, topics, config, logLevel } = options
  const folder = (name: string, value: unknown) =>
    value === undefined ? undefined : text(`${path}.${name}`, value, 'the path of a folder')
  const level = logLevel === undefined ? undefined : oneOf(`${path}.logLevel`, logLevel, LOG_LEVELS)

  const settings = asText(`${path}.config`, config)
  settings['klamm.log.level'] = level ?? settings['klamm.log.level'] ?? 'silent'
  settings['klamm.profile'] ??= 'development'
  const defaultPort = settings['listeners'] === undefined ? 0 : undefined
  return {
    port: port === undefined ? defaultPort : integer(`${path}.port`, port, 0, PORT_MAX),
    dataDir: folder('dataDir', dataDir),
    snapshot: folder('snapshot', snapshot),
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
