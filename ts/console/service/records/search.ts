import type { RecordContent } from '../../../native/record-batches.js'
import type { Search } from '../../contract.js'
import { ConsoleError } from '../../failure.js'

export type Matcher = (record: RecordContent) => boolean

export function matcherOf(search: Search | undefined): Matcher {
  if (search === undefined || search.text === '') return () => true
  const contains = search.isHex ? bytesFinder(search.text) : textFinder(search.text)
  const has = (bytes: Buffer | null) => bytes !== null && contains(bytes)
  const { in: only } = search
  return ({ key, value, headers }) =>
    ((only ?? 'key') === 'key' && has(key)) ||
    ((only ?? 'value') === 'value' && has(value)) ||
    ((only ?? 'headers') === 'headers' && headers.some((one) => has(one.key) || has(one.value)))
}

function textFinder(text: string): (bytes: Buffer) => boolean {
  const wanted = text.toLowerCase()
  return (bytes) => bytes.toString().toLowerCase().includes(wanted)
}

function bytesFinder(text: string): (bytes: Buffer) => boolean {
  const digits = text.replaceAll(/\s/g, '')
  if (!/^([\da-f]{2})+$/i.test(digits)) {
    throw new ConsoleError('invalid', 'A search for bytes takes pairs of hex digits, as in 00 ff.')
  }
  const wanted = Buffer.from(digits, 'hex')
  return (bytes) => bytes.includes(wanted)
}
