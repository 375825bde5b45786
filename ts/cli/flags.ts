// The flags that commands share, and parsers for their values.
import { InvalidArgumentError, Option } from 'commander'
import { int } from '../config/value-types.js'

/** In place of a file. */
export const STANDARD_INPUT = '-'

export function jsonOption(): Option {
  return new Option('--json', 'print the result as JSON')
}

export function yesOption(): Option {
  return new Option('-y, --yes', 'do not ask first')
}

export function integerFrom(min: number, max: number): (text: string) => number {
  const type = int(min, max)
  return (text) => {
    const value = type.parse(text)
    if (value === undefined) throw new InvalidArgumentError(`It must be ${type.expected}.`)
    return value
  }
}

/** Reads `1,2,3`, and adds it to what the flag was given earlier. */
export function integersFrom(min: number, max: number) {
  const parse = integerFrom(min, max)
  return (list: string, earlier: readonly number[] = []): number[] => {
    return [...earlier, ...list.split(',').map(parse)]
  }
}

export function collect(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text]
}
