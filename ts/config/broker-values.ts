import { BROKER_SETTINGS } from './broker-settings.js'
import { type PrefixedName, scopesOf, splitPrefixed } from './listener-prefix.js'
import { HIDDEN } from './secret.js'
import { invalidValueReason, parseValue } from './setting.js'
import type { ParsedValue, Setting, Synonym, ValueOf } from './setting.js'
import { StartError } from './start-error.js'
import { type TOPIC_SETTINGS, TOPIC_SETTINGS_BY_BROKER_NAME } from './topic-settings.js'
import { int } from './value-types.js'

export type Settings = Readonly<Record<string, string>>

type TopicSettings = typeof TOPIC_SETTINGS

type AllBrokerSettings = typeof BROKER_SETTINGS & {
  [
    Name in keyof TopicSettings as TopicSettings[Name] extends {
      brokerName: infer BrokerName extends string
    }
      ? BrokerName
      : never
  ]: TopicSettings[Name]
}

export type BrokerSettingName = keyof AllBrokerSettings

export type BrokerValue<Name extends BrokerSettingName> = ValueOf<AllBrokerSettings[Name]>

/** Every broker setting under its first name, the defaults of topics included. */
export const ALL_BROKER_SETTINGS: ReadonlyMap<string, Setting> = new Map<string, Setting>([
  ...Object.entries(BROKER_SETTINGS),
  ...TOPIC_SETTINGS_BY_BROKER_NAME,
])

/** A setting's names, from the one that wins to the one that yields. */
export function namesOf(name: string, setting: Setting): Synonym[] {
  return [{ name }, ...(setting.synonyms ?? [])]
}

/** A setting that was given for one listener. */
export interface ListenerOverride extends PrefixedName, ParsedValue {
  /** As it was written. */
  readonly name: string
  readonly setting: Setting
}

/** Undefined unless the name has a listener's prefix before a setting that may have one. */
export function splitOverride(name: string): PrefixedName | undefined {
  return splitPrefixed(name, (key) => ALL_BROKER_SETTINGS.get(key)?.perListener === true)
}

export function isSecretSetting(name: string): boolean {
  return ALL_BROKER_SETTINGS.get(splitOverride(name)?.key ?? name)?.type.kind === 'password'
}

/** The broker's settings, each valid by itself, with synonyms and defaults resolved. */
export class BrokerValues {
  readonly listenerOverrides: readonly ListenerOverride[]
  readonly #settings: Settings
  readonly #given = new Map<string, ParsedValue>()
  readonly #values = new Map<string, unknown>()

  constructor(settings: Settings) {
    this.#settings = settings
    this.listenerOverrides = Object.entries(settings).flatMap(([name, text]) => {
      const prefixed = splitOverride(name)
      const setting = prefixed && ALL_BROKER_SETTINGS.get(prefixed.key)
      if (prefixed === undefined || setting === undefined) return []
      return { name, setting, ...prefixed, ...parseGiven(setting, { name }, text) }
    })
    for (const [name, setting] of ALL_BROKER_SETTINGS) {
      // A synonym that yields is checked too: it comes into force when the other line is removed.
      const [given] = namesOf(name, setting).flatMap((synonym) => {
        const text = settings[synonym.name]
        return text === undefined ? [] : [parseGiven(setting, synonym, text)]
      })
      if (given !== undefined) this.#given.set(name, given)
      this.#values.set(
        name,
        given === undefined ? setting.type.parse(setting.default) : given.value,
      )
    }
  }

  get<Name extends BrokerSettingName>(name: Name): BrokerValue<Name> {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- parsed by this name's type
    return this.#values.get(name) as BrokerValue<Name>
  }

  /** What is set for this mechanism on this listener, else for the listener, else for all. */
  ofListener<Name extends BrokerSettingName>(
    listenerName: string,
    name: Name,
    mechanism?: string,
  ): BrokerValue<Name> {
    const override = this.#overrideOf(listenerName, name, mechanism)
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- parsed by this name's type
    return override === undefined ? this.get(name) : (override.value as BrokerValue<Name>)
  }

  /** The name under which `ofListener` finds its value. */
  nameFor(listenerName: string, name: string, mechanism?: string): string {
    return this.#overrideOf(listenerName, name, mechanism)?.name ?? name
  }

  /** What was set under this name or a synonym. */
  given(name: string): ParsedValue | undefined {
    return this.#given.get(name)
  }

  /** The text that was set under exactly this name. */
  givenText(name: string): string | undefined {
    return this.#settings[name]?.trim()
  }

  protected replace<Name extends BrokerSettingName>(name: Name, value: BrokerValue<Name>): void {
    this.#values.set(name, value)
  }

  #overrideOf(listenerName: string, key: string, mechanism?: string): ListenerOverride | undefined {
    const overrides = this.listenerOverrides.filter((override) => override.key === key)
    return scopesOf(listenerName, mechanism)
      .map((scope) => overrides.findLast((override) => override.scope === scope))
      .find((override) => override !== undefined)
  }
}

function parseGiven(setting: Setting, { name, unitMs }: Synonym, text: string): ParsedValue {
  const parsed = parseValue(setting, unitMs === undefined ? text : toMs(name, text, unitMs))
  if (parsed !== undefined) return parsed
  const { kind, expected } = setting.type
  throw new StartError(invalidValueReason(name, kind === 'password' ? HIDDEN : text, expected))
}

function toMs(name: string, text: string, unitMs: number): string {
  const type = int(-1)
  const count = type.parse(text.trim())
  if (count === undefined) throw new StartError(invalidValueReason(name, text, type.expected))
  return String(count === -1 ? -1 : count * unitMs)
}
