import { InvalidArgumentError } from 'commander'

export type Assignments = ReadonlyMap<string, string>

/** Reads one `name=value`, and adds it to the earlier ones. The value may hold commas and `=`. */
export function addAssignment(text: string, earlier: Assignments = new Map()): Assignments {
  const [, name, value] = /^([^=\s]+)=(.*)$/s.exec(text) ?? []
  if (name === undefined || value === undefined) {
    throw new InvalidArgumentError('Write it as name=value.')
  }
  if (earlier.has(name)) throw new InvalidArgumentError('That setting is given twice.')
  return new Map([...earlier, [name, value]])
}
