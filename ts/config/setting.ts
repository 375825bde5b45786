import { quoted } from '../logging/printable.js'
import type { ValueType } from './value-types.js'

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
  /** Markdown for docs/configuration.md. */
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

export function invalidValueReason(name: string, text: string, expected: string): string {
  return `Invalid value ${quoted(text)} for ${name}: it must be ${expected}.`
}
