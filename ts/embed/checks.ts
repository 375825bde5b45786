// Checks of what users pass in. Each throws a TypeError that names the wrong value by its path.
import { inspect } from 'node:util'
import { HIDDEN, mayHoldSecret } from '../config/secret.js'
import { quoted } from '../logging/printable.js'

export function fields(
  path: string,
  value: unknown,
  names: readonly string[],
): Record<string, unknown> {
  const given = entries(path, value)
  const unknown = given.find(([name]) => !names.includes(name))
  if (unknown !== undefined) {
    throw new TypeError(`${path} has no field ${quoted(unknown[0])}. It takes ${names.join(', ')}.`)
  }
  return Object.fromEntries(given)
}

export function entries(path: string, value: unknown): [string, unknown][] {
  if (value === undefined) return []
  // The tag tells an object from an array or a Map in any realm; instanceof fails under Jest.
  if (value === null || Object.prototype.toString.call(value) !== '[object Object]') {
    throw wrong(path, value, 'a plain object')
  }
  return Object.entries(value).filter(([, field]) => field !== undefined)
}

export function integer(path: string, value: unknown, min: number, max: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) {
    return value
  }
  throw wrong(path, value, `an integer from ${min} to ${max}`)
}

export function text(path: string, value: unknown, expected: string): string {
  if (typeof value === 'string' && value !== '') return value
  throw wrong(path, value, expected)
}

export function oneOf<Choice>(path: string, value: unknown, choices: readonly Choice[]): Choice {
  const choice = choices.find((known) => known === value)
  if (choice === undefined) throw wrong(path, value, `one of ${choices.join(', ')}`)
  return choice
}

export function wrong(path: string, value: unknown, expected: string): TypeError {
  const shown = inspect(value, {
    depth: 0,
    maxStringLength: 80,
    maxArrayLength: 5,
    breakLength: Infinity,
  })
  const isSecret = mayHoldSecret(inspect(value))
  return new TypeError(`${path} must be ${expected}, not ${isSecret ? HIDDEN : shown}.`)
}
