import { Secret } from './secret.js'

/** The types of Kafka's settings, as DescribeConfigs tells them apart. */
export type ValueKind =
  | 'boolean'
  | 'string'
  | 'int'
  | 'short'
  | 'long'
  | 'double'
  | 'list'
  | 'class'
  | 'password'

/** The values that a setting takes, and how its text becomes one of them. */
export interface ValueType<Value> {
  readonly kind: ValueKind
  /** Completes the sentence "It must be ...". */
  readonly expected: string
  /** Takes trimmed text, and gives undefined where that is no such value. */
  parse(text: string): Value | undefined
}

export const SHORT_MAX = 2 ** 15 - 1
export const INT_MAX = 2 ** 31 - 1

/** Java's Long.MAX_VALUE, which Kafka uses for "never". As a number it rounds to 2 ** 63. */
export const LONG_MAX = 2n ** 63n - 1n

function integer(kind: ValueKind, min: bigint, max: bigint, expected: string): ValueType<number> {
  return {
    kind,
    expected,
    parse(text) {
      if (!/^[+-]?\d{1,64}$/.test(text)) return undefined
      const value = BigInt(text)
      return value >= min && value <= max ? Number(value) : undefined
    },
  }
}

export function int(min: number, max = INT_MAX): ValueType<number> {
  return integer('int', BigInt(min), BigInt(max), `an integer from ${min} to ${max}`)
}

export function short(min: number): ValueType<number> {
  return { ...int(min, SHORT_MAX), kind: 'short' }
}

export function long(min?: number): ValueType<number> {
  return min === undefined
    ? integer('long', -LONG_MAX - 1n, LONG_MAX, 'a 64-bit integer')
    : integer('long', BigInt(min), LONG_MAX, `a 64-bit integer of at least ${min}`)
}

/** Adds -1, which in Kafka leaves the choice to a library or to the kernel. */
export function orMinusOne(type: ValueType<number>): ValueType<number> {
  return {
    kind: type.kind,
    expected: `-1 or ${type.expected}`,
    parse: (text) => (text === '-1' ? -1 : type.parse(text)),
  }
}

export const ratio: ValueType<number> = {
  kind: 'double',
  expected: 'a number from 0 to 1',
  parse(text) {
    const isDecimal = /^\+?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)
    return isDecimal && Number(text) <= 1 ? Number(text) : undefined
  },
}

export const boolean: ValueType<boolean> = {
  kind: 'boolean',
  expected: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
}

export const optionalText: ValueType<string | null> = {
  kind: 'string',
  expected: 'text',
  parse: (text) => (text === '' ? null : text),
}

/** No message and no description shows such a value. */
export const password: ValueType<Secret | null> = {
  kind: 'password',
  expected: 'text, which is never shown',
  parse: (text) => (text === '' ? null : new Secret(text)),
}

export function oneOf<const Choice extends string>(...choices: Choice[]): ValueType<Choice> {
  return {
    kind: 'string',
    expected: `one of ${choices.join(', ')}`,
    parse: (text) => choices.find((choice) => choice === text),
  }
}

/** For choices in lower case. */
export function inAnyCase<Choice>(type: ValueType<Choice>): ValueType<Choice> {
  return { ...type, parse: (text) => type.parse(text.toLowerCase()) }
}

/** Items are separated by commas. None may be empty, but the list may. */
export function listOf<Item>(
  expected: string,
  parseItem: (text: string) => Item | undefined,
): ValueType<readonly Item[]> {
  return {
    kind: 'list',
    expected,
    parse(text) {
      const items: Item[] = []
      for (const part of text === '' ? [] : text.split(',')) {
        const item = part.trim() === '' ? undefined : parseItem(part.trim())
        if (item === undefined) return undefined
        items.push(item)
      }
      return items
    },
  }
}

export function listOfChoices<const Choice extends string>(
  ...choices: Choice[]
): ValueType<readonly Choice[]> {
  const choice = oneOf(...choices)
  return listOf(`a list of ${choices.join(', ')}`, (text) => choice.parse(text))
}
