// The text of --format and --key-separator.
import { InvalidArgumentError } from 'commander'

/** `%s` is kcat's name for the value. */
const FIELDS = {
  '%k': 'key',
  '%v': 'value',
  '%s': 'value',
  '%h': 'headers',
  '%t': 'topic',
  '%p': 'partition',
  '%o': 'offset',
  '%T': 'timestamp',
  '%d': 'date',
} as const

export type Field = (typeof FIELDS)[keyof typeof FIELDS]
export type Template = readonly (Field | Buffer)[]

const FIELD_BY_TOKEN: ReadonlyMap<string, Field> = new Map(Object.entries(FIELDS))

/** A shell makes these hard to type. */
const ESCAPES = new Map([
  ['\\n', '\n'],
  ['\\r', '\r'],
  ['\\t', '\t'],
  ['\\0', '\0'],
  ['\\\\', '\\'],
])

export function parseFormat(text: string): Template {
  const template = text.split(/(%.?)/su).map((token) => {
    if (token === '%%') return Buffer.from('%')
    if (!token.startsWith('%')) return unescaped(token)
    const field = FIELD_BY_TOKEN.get(token)
    if (field !== undefined) return field
    const known = [...FIELD_BY_TOKEN.keys(), '%%'].join(' ')
    throw new InvalidArgumentError(`It has ${token}, which is none of ${known}.`)
  })
  if (template.some((part) => typeof part === 'string')) return template
  throw new InvalidArgumentError("It names nothing of a record. Try '%k %v\\n'.")
}

export function parseSeparator(text: string): Buffer {
  const separator = unescaped(text)
  if (separator.length > 0 && !separator.includes('\n')) return separator
  throw new InvalidArgumentError('It must not be empty, or hold a line break.')
}

function unescaped(text: string): Buffer {
  return Buffer.from(text.replaceAll(/\\./gs, (escape) => ESCAPES.get(escape) ?? escape))
}
