import { quoted } from '../logging/printable.js'
import { HIDDEN, mayHoldSecret } from './secret.js'
import type { ValueType } from './value-types.js'

/** Far above any real value. What a client sets is stored in the metadata log for good. */
const VALUE_CHARACTERS_MAX = 32767
/** Kafka takes a few. Thousands would be parsed at every use, and never show in a description. */
const REPEATED_ITEMS_MAX = 10

/** Where a value comes from, by the numbers of Kafka's protocol. */
export const ConfigSource = {
  DYNAMIC_TOPIC_CONFIG: 1,
  DYNAMIC_BROKER_CONFIG: 2,
  DYNAMIC_DEFAULT_BROKER_CONFIG: 3,
  STATIC_BROKER_CONFIG: 4,
  DEFAULT_CONFIG: 5,
  DYNAMIC_GROUP_CONFIG: 8,
} as const

/** The kinds of thing that have settings, by the numbers of Kafka's protocol. */
export const ResourceType = {
  TOPIC: 2,
  BROKER: 4,
  BROKER_LOGGER: 8,
  CLIENT_METRICS: 16,
  GROUP: 32,
} as const

/** By the numbers of Kafka's protocol (KIP-339). */
export const ConfigOperation = { SET: 0, DELETE: 1, APPEND: 2, SUBTRACT: 3 } as const

export function isResourceType(type: number): boolean {
  return Object.values<number>(ResourceType).includes(type)
}

/** Another name for a broker setting. It counts only while the names before it are unset. */
export interface Synonym {
  readonly name: string
  /** Set where the synonym counts minutes or hours, and the setting milliseconds. */
  readonly unitMs?: number
}

export interface Setting<Value = unknown> {
  readonly type: ValueType<Value>
  readonly default: string
  /** Set where Kafka's default is another. */
  readonly kafkaDefault?: string
  readonly synonyms?: readonly Synonym[]
  /** Whether `listener.name.NAME.` may stand before its name. See `BrokerValues.ofListener`. */
  readonly perListener?: boolean
  /** Markdown for docs/configuration.md, and the documentation that DescribeConfigs gives. */
  readonly meaning: string
}

export type ValueOf<S> = S extends { readonly type: ValueType<infer Value> } ? Value : never

/** A value beside its text, which stays exact where a 64-bit number would round. */
export interface ParsedValue {
  readonly text: string
  readonly value: unknown
}

export function parseValue(setting: Setting, text: string): ParsedValue | undefined {
  const value = setting.type.parse(text.trim())
  return value === undefined ? undefined : { text: text.trim(), value }
}

/** Gives the reason why a client may not set this value, if there is one. */
export function checkClientValue(name: string, setting: Setting, text: string): string | undefined {
  if (text.length > VALUE_CHARACTERS_MAX) {
    return invalidValueReason(name, text, `at most ${VALUE_CHARACTERS_MAX} characters long`)
  }
  const items = setting.type.kind === 'list' ? text.split(',').map((item) => item.trim()) : []
  if (items.length - new Set(items).size > REPEATED_ITEMS_MAX) {
    return invalidValueReason(name, text, 'a list that names each item once')
  }
  if (parseValue(setting, text) !== undefined) return undefined
  return invalidValueReason(name, text, setting.type.expected)
}

export function invalidValueReason(name: string, text: string, expected: string): string {
  const shown = text === HIDDEN || mayHoldSecret(text) ? HIDDEN : quoted(text)
  return `Invalid value ${shown} for ${name}: it must be ${expected}.`
}
