import { quoted } from '../logging/printable.js'
import type { BrokerConfig } from './broker-config.js'
import type { Settings } from './broker-values.js'
import { invalidValueReason, parseValue, type ParsedValue, type ValueOf } from './setting.js'
import { TOPIC_SETTINGS, type TopicSetting } from './topic-settings.js'

export type TopicSettingName = keyof typeof TOPIC_SETTINGS

type TopicValue<Name extends TopicSettingName> = ValueOf<(typeof TOPIC_SETTINGS)[Name]>

/** Where a value comes from, by the numbers of Kafka's protocol. */
export const ConfigSource = {
  DYNAMIC_TOPIC_CONFIG: 1,
  STATIC_BROKER_CONFIG: 4,
  DEFAULT_CONFIG: 5,
} as const

export interface TopicConfigEntry {
  readonly name: string
  readonly value: string | null
  readonly source: number
}

/** Far above any real value. What a client sets is stored in the metadata log for good. */
const VALUE_CHARACTERS_MAX = 32767

const SETTINGS: ReadonlyMap<string, TopicSetting> = new Map(
  Object.entries<TopicSetting>(TOPIC_SETTINGS).toSorted(([a], [b]) => (a < b ? -1 : 1)),
)

/** A topic's own settings over the broker's defaults. It holds no copy, as topics are many. */
export class TopicConfig {
  readonly #broker: BrokerConfig
  readonly #overrides: Settings

  /** The overrides must have passed `checkTopicOverrides`. */
  static resolve(broker: BrokerConfig, overrides: Settings): TopicConfig {
    return new TopicConfig(broker, overrides)
  }

  private constructor(broker: BrokerConfig, overrides: Settings) {
    this.#broker = broker
    this.#overrides = overrides
  }

  /** Parses on every call, so a path that runs for each request keeps the result. */
  get<Name extends TopicSettingName>(name: Name): TopicValue<Name> {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- parsed by this name's type
    return this.#lookUp(name, TOPIC_SETTINGS[name]).value as TopicValue<Name>
  }

  /** Every topic setting, in the order of the names. */
  entries(): TopicConfigEntry[] {
    return [...SETTINGS].map(([name, setting]) => {
      const { text, source } = this.#lookUp(name, setting)
      return { name, value: text, source }
    })
  }

  #lookUp(name: string, setting: TopicSetting): ParsedValue & { source: number } {
    const own = this.#overrides[name]
    if (own !== undefined) {
      return { ...parseValid(name, setting, own), source: ConfigSource.DYNAMIC_TOPIC_CONFIG }
    }
    const shared =
      setting.brokerName === undefined ? undefined : this.#broker.given(setting.brokerName)
    if (shared !== undefined) return { ...shared, source: ConfigSource.STATIC_BROKER_CONFIG }
    return { ...parseValid(name, setting, setting.default), source: ConfigSource.DEFAULT_CONFIG }
  }
}

function parseValid(name: string, setting: TopicSetting, text: string): ParsedValue {
  const parsed = parseValue(setting, text)
  if (parsed === undefined) throw new Error(invalidValueReason(name, text, setting.type.expected))
  return parsed
}

/** Gives the reason for INVALID_CONFIG, or undefined if a topic may have these settings. */
export function checkTopicOverrides(
  overrides: ReadonlyMap<string, string | null>,
): string | undefined {
  const values = new Map<string, unknown>()
  for (const [name, text] of overrides) {
    const setting = SETTINGS.get(name)
    if (setting === undefined) return `${quoted(name)} is not a topic setting.`
    if (text === null) return `The topic setting ${name} has no value.`
    if (text.length > VALUE_CHARACTERS_MAX) {
      return invalidValueReason(name, text, `at most ${VALUE_CHARACTERS_MAX} characters long`)
    }
    const parsed = parseValue(setting, text)
    if (parsed === undefined) return invalidValueReason(name, text, setting.type.expected)
    values.set(name, parsed.value)
  }
  if (values.get('remote.storage.enable') === true) {
    return 'remote.storage.enable asks for remote storage, which Klamm does not have.'
  }
  const minLagMs = Number(values.get('min.compaction.lag.ms') ?? 0)
  const maxLagMs = Number(values.get('max.compaction.lag.ms') ?? Infinity)
  if (minLagMs > maxLagMs) return 'min.compaction.lag.ms must not be above max.compaction.lag.ms.'
  return undefined
}
