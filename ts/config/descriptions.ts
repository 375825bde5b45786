// What DescribeConfigs says of each setting. Only the tables of settings are read here, never the
// given settings as a whole: those may hold passwords that were meant for Kafka.
import type { BrokerConfig } from './broker-config.js'
import { type BrokerDefaults, CLIENT_ONLY_SETTINGS } from './broker-defaults.js'
import { BROKER_SETTINGS } from './broker-settings.js'
import { type ListenerOverride, namesOf, type Settings } from './broker-values.js'
import { GROUP_OVERRIDES } from './group-config.js'
import { formatAddress } from './listener-address.js'
import { ConfigSource, type Setting, type Synonym } from './setting.js'
import { STORED_BROKER_SETTINGS } from './stored-broker-settings.js'
import { TOPIC_SETTINGS_BY_NAME, TopicConfig } from './topic-config.js'
import { STORED_TOPIC_SETTINGS, TOPIC_SETTINGS_BY_BROKER_NAME } from './topic-settings.js'
import type { ValueKind } from './value-types.js'

/** One place where a setting has a value. */
export interface Origin {
  readonly name: string
  readonly value: string | null
  readonly source: number
}

export interface SettingDescription {
  readonly name: string
  readonly value: string | null
  readonly source: number
  readonly kind: ValueKind
  readonly isReadOnly: boolean
  /** From the one in force to the last that it would fall back to. */
  readonly origins: readonly Origin[]
  readonly documentation: string
}

const WITHOUT_EFFECT = new Set<Setting>([
  ...Object.values(STORED_TOPIC_SETTINGS),
  ...STORED_BROKER_SETTINGS.values(),
])

/** Describes one broker and its topics, as of one state of its defaults. */
export class SettingDescriptions {
  readonly #config: BrokerConfig
  readonly #defaults: BrokerDefaults
  /** Shared by all topics, since a tool asks for thousands at once. */
  #inherited: SettingDescription[] | undefined

  constructor(config: BrokerConfig, defaults: BrokerDefaults) {
    this.#config = config
    this.#defaults = defaults
  }

  ofTopic(overrides: Settings): SettingDescription[] {
    this.#inherited ??= this.#describeInherited()
    return this.#inherited.map((inherited) => {
      const { name, kind } = inherited
      const text = overrides[name]
      if (text === undefined) return inherited
      const own = { name, value: canonical(kind, text), source: ConfigSource.DYNAMIC_TOPIC_CONFIG }
      return { ...inherited, ...own, origins: [own, ...inherited.origins] }
    })
  }

  ofGroup(overrides: Settings): SettingDescription[] {
    return [...GROUP_OVERRIDES].map(([name, setting]) => {
      const origins = [
        ...originIf(name, overrides[name], ConfigSource.DYNAMIC_GROUP_CONFIG),
        ...this.#originsOf(setting, [{ name: `group.${name}` }]),
      ]
      const { value, source } = origins[0]!
      const { kind } = setting.type
      const documentation = setting.meaning
      return {
        name,
        value: canonical(kind, value),
        source,
        kind,
        isReadOnly: false,
        origins,
        documentation,
      }
    })
  }

  ofBroker(): SettingDescription[] {
    return [
      ...Object.entries<Setting>(BROKER_SETTINGS).flatMap(([name, setting]) =>
        this.#describeFixed(name, setting),
      ),
      ...this.#config.listenerOverrides.map(describeOverride),
      ...[...TOPIC_SETTINGS_BY_BROKER_NAME].flatMap(([name, setting]) =>
        this.#describeTopicDefault(name, setting),
      ),
      ...[...CLIENT_ONLY_SETTINGS].flatMap(([name, setting]) => this.#describeIfSet(name, setting)),
    ]
  }

  /** Only what clients have set for every broker. */
  ofCluster(): SettingDescription[] {
    return this.ofBroker().flatMap((description) => {
      const origin = description.origins.find(
        ({ source }) => source === ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG,
      )
      return origin ? [{ ...description, ...origin, origins: [origin] }] : []
    })
  }

  #describeInherited(): SettingDescription[] {
    const entries = TopicConfig.resolve(this.#config, {}, this.#defaults).entries()
    return entries.flatMap(({ name, value, source }) => {
      const setting = TOPIC_SETTINGS_BY_NAME.get(name)
      if (setting === undefined) return []
      const { brokerName, type } = setting
      const origins = brokerName ? this.#originsOf(setting, namesOf(brokerName, setting)) : []
      // Kafka does not list a default that it keeps under a synonym, unless something overrides it.
      const isListed = source !== ConfigSource.DEFAULT_CONFIG || origins[0]?.name === brokerName
      return {
        name,
        value: canonical(type.kind, value),
        source,
        kind: type.kind,
        isReadOnly: false,
        origins: isListed ? origins : [],
        documentation: documentationOf(setting),
      }
    })
  }

  /** As in Kafka, a name has no value unless it was set or holds the default: readers fall back. */
  #describeTopicDefault(firstName: string, setting: Setting): SettingDescription[] {
    const names = namesOf(firstName, setting)
    return names.map(({ name, unitMs }, index) => {
      const origins = this.#originsOf(setting, names.slice(index))
      const own = origins[0]?.name === name ? origins[0] : undefined
      const kind = unitMs === undefined ? setting.type.kind : 'int'
      return {
        name,
        value: own ? canonical(kind, own.value) : null,
        source: own?.source ?? ConfigSource.DEFAULT_CONFIG,
        kind,
        isReadOnly: index > 0,
        origins: own ? origins : [],
        documentation:
          index === 0
            ? documentationOf(setting)
            : `Stands in for ${firstName} while that is unset.`,
      }
    })
  }

  #describeIfSet(name: string, setting: Setting): SettingDescription[] {
    const { ofBroker, ofCluster } = this.#defaults
    const origins = [
      ...originIf(name, ofBroker[name], ConfigSource.DYNAMIC_BROKER_CONFIG),
      ...originIf(name, ofCluster[name], ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG),
    ]
    const [own] = origins
    if (!own) return []
    const { kind } = setting.type
    const value = canonical(kind, own.value)
    return [
      { ...own, value, kind, isReadOnly: false, origins, documentation: documentationOf(setting) },
    ]
  }

  /** Of a topic default's names the last, which is in the coarsest unit, holds the default. */
  #originsOf(setting: Setting, names: readonly Synonym[]): Origin[] {
    const { ofBroker, ofCluster } = this.#defaults
    const from = (source: number, textOf: (name: string) => string | undefined) =>
      names.flatMap(({ name }) => originIf(name, textOf(name), source))
    return [
      ...from(ConfigSource.DYNAMIC_BROKER_CONFIG, (name) => ofBroker[name]),
      ...from(ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG, (name) => ofCluster[name]),
      ...from(ConfigSource.STATIC_BROKER_CONFIG, (name) => this.#config.givenText(name)),
      ...names.slice(-1).map(({ name, unitMs }) => ({
        name,
        value: unitMs === undefined ? setting.default : String(Number(setting.default) / unitMs),
        source: ConfigSource.DEFAULT_CONFIG,
      })),
    ]
  }

  /** A setting that only a restart changes shows the value in force under each of its names. */
  #describeFixed(firstName: string, setting: Setting): SettingDescription[] {
    const { kind } = setting.type
    return namesOf(firstName, setting).map(({ name }) => {
      const origins = [
        ...originIf(name, this.#staticText(firstName), ConfigSource.STATIC_BROKER_CONFIG),
        ...originIf(name, setting.default || undefined, ConfigSource.DEFAULT_CONFIG),
      ]
      return {
        name,
        value: origins[0] ? canonical(kind, origins[0].value) : null,
        source: origins[0]?.source ?? ConfigSource.DEFAULT_CONFIG,
        kind,
        isReadOnly: true,
        origins: origins.map((origin) => withoutSecret(kind, origin)),
        documentation: setting.meaning,
      }
    })
  }

  /** A port or a data folder that was given apart from the settings wins over them. */
  #staticText(name: string): string | undefined {
    const { dataDir, listeners } = this.#config
    if (name === 'log.dirs') return dataDir
    if (name !== 'listeners') return this.#config.given(name)?.text
    return listeners.map((listener) => `${listener.name}://${formatAddress(listener)}`).join(',')
  }
}

function describeOverride({ name, text, setting }: ListenerOverride): SettingDescription {
  const { kind } = setting.type
  const origin = { name, value: text, source: ConfigSource.STATIC_BROKER_CONFIG }
  return {
    ...origin,
    value: canonical(kind, text),
    kind,
    isReadOnly: true,
    origins: [withoutSecret(kind, origin)],
    documentation: setting.meaning,
  }
}

function withoutSecret(kind: ValueKind, origin: Origin): Origin {
  return kind === 'password' ? { ...origin, value: null } : origin
}

function originIf(name: string, value: string | undefined, source: number): Origin[] {
  return value === undefined ? [] : [{ name, value, source }]
}

function documentationOf(setting: Setting): string {
  return WITHOUT_EFFECT.has(setting)
    ? `Has no effect in Klamm. ${setting.meaning}`
    : setting.meaning
}

/** Kafka prints the value that it parsed, and clients compare that text with what they expect. */
function canonical(kind: ValueKind, text: string | null): string | null {
  if (text === null) return null
  switch (kind) {
    case 'password':
      return null
    case 'string':
    case 'class':
      return text.trim()
    case 'boolean':
      return text.trim().toLowerCase()
    case 'list':
      return [...new Set(text.split(',').map((item) => item.trim()))].join(',')
    case 'short':
    case 'int':
    case 'long':
      return BigInt(text).toString()
    case 'double':
      return Number.isInteger(Number(text)) ? Number(text).toFixed(1) : String(Number(text))
    default:
      return kind satisfies never
  }
}
