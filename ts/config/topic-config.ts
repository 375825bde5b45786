import { quoted } from '../logging/printable.js'
import type { BrokerConfig } from './broker-config.js'
import { type BrokerDefaults, NO_BROKER_DEFAULTS } from './broker-defaults.js'
import type { Settings } from './broker-values.js'
import { checkClientValue, ConfigSource, invalidValueReason, parseValue } from './setting.js'
import type { ParsedValue, ValueOf } from './setting.js'
import { TOPIC_SETTINGS, type TopicSetting } from './topic-settings.js'

export type TopicSettingName = keyof typeof TOPIC_SETTINGS

type TopicValue<Name extends TopicSettingName> = ValueOf<(typeof TOPIC_SETTINGS)[Name]>

export interface TopicConfigEntry {
  readonly name: string
  readonly value: string
  readonly source: number
}

/** In the order of the names. */
export const TOPIC_SETTINGS_BY_NAME: ReadonlyMap<string, TopicSetting> = new Map(
  Object.entries<TopicSetting>(TOPIC_SETTINGS).toSorted(([a], [b]) => (a < b ? -1 : 1)),
)

/** A topic's own settings over the broker's defaults. It holds no copy, as topics are many. */
export class TopicConfig {
  readonly #broker: BrokerConfig
  readonly #overrides: Settings
  readonly #defaults: BrokerDefaults

  /** They must have passed `checkTopicOverrides` and `checkBrokerDefaults`. */
  static resolve(
    broker: BrokerConfig,
    overrides: Settings,
    defaults = NO_BROKER_DEFAULTS,
  ): TopicConfig {
    return new TopicConfig(broker, overrides, defaults)
  }

  private constructor(broker: BrokerConfig, overrides: Settings, defaults: BrokerDefaults) {
    this.#broker = broker
    this.#overrides = overrides
    this.#defaults = defaults
  }

  /** For the limits that hold for every topic alike. */
  get broker(): BrokerConfig {
    return this.#broker
  }

  /** Whether both rest on the same objects, as they do from image to image until one changes. */
  isSameAs(other: TopicConfig): boolean {
    return (
      this.#overrides === other.#overrides &&
      this.#defaults.ofBroker === other.#defaults.ofBroker &&
      this.#defaults.ofCluster === other.#defaults.ofCluster
    )
  }

  /** Parses on every call, so a path that runs for each request keeps the result. */
  get<Name extends TopicSettingName>(name: Name): TopicValue<Name> {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- parsed by this name's type
    return this.#lookUp(name, TOPIC_SETTINGS[name]).value as TopicValue<Name>
  }

  /** Every topic setting, in the order of the names. */
  entries(): TopicConfigEntry[] {
    return [...TOPIC_SETTINGS_BY_NAME].map(([name, setting]) => {
      const { text, source } = this.#lookUp(name, setting)
      return { name, value: text, source }
    })
  }

  #lookUp(name: string, setting: TopicSetting): ParsedValue & { source: number } {
    const from = (source: number, text: string | undefined) =>
      text === undefined ? undefined : { ...parseValid(name, setting, text), source }
    const inherited = (brokerName: string) =>
      from(ConfigSource.DYNAMIC_BROKER_CONFIG, this.#defaults.ofBroker[brokerName]) ??
      from(ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG, this.#defaults.ofCluster[brokerName]) ??
      from(ConfigSource.STATIC_BROKER_CONFIG, this.#broker.given(brokerName)?.text)
    return (
      from(ConfigSource.DYNAMIC_TOPIC_CONFIG, this.#overrides[name]) ??
      (setting.brokerName === undefined ? undefined : inherited(setting.brokerName)) ?? {
        ...parseValid(name, setting, setting.default),
        source: ConfigSource.DEFAULT_CONFIG,
      }
    )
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
    const setting = TOPIC_SETTINGS_BY_NAME.get(name)
    if (setting === undefined) return `${quoted(name)} is not a topic setting.`
    if (text === null) return `The topic setting ${name} has no value.`
    const fault = checkClientValue(name, setting, text)
    if (fault !== undefined) return fault
    values.set(name, parseValid(name, setting, text).value)
  }
  if (values.get('remote.storage.enable') === true) {
    return 'remote.storage.enable asks for remote storage, which Klamm does not have.'
  }
  const minLagMs = Number(values.get('min.compaction.lag.ms') ?? 0)
  const maxLagMs = Number(values.get('max.compaction.lag.ms') ?? Infinity)
  if (minLagMs > maxLagMs) return 'min.compaction.lag.ms must not be above max.compaction.lag.ms.'
  return undefined
}
