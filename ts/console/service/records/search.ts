import { StringDecoder } from 'node:string_decoder'
import type { RecordContent } from '../../../native/record-batches.js'
import type { Search } from '../../contract.js'
import { ConsoleError } from '../../failure.js'

/** A value may decompress to 256 MiB, which as one string would be more than the thread's heap. */
const PIECE_BYTES = 1024 * 1024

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
  return (bytes) => {
    if (bytes.length <= PIECE_BYTES) return bytes.toString().toLowerCase().includes(wanted)
    const decoder = new StringDecoder()
    let seen = ''
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      const piece = decoder.write(bytes.subarray(at, at + PIECE_BYTES))
      seen = seen.slice(-wanted.length) + piece.toLowerCase()
      if (seen.includes(wanted)) return true
    }
    return false
  }
}

function bytesFinder(text: string): (bytes: Buffer) => boolean {
  const digits = text.replaceAll(/\s/g, '')
  if (!/^([\da-f]{2})+$/i.test(digits)) {
    throw new ConsoleError('invalid', 'A search for bytes takes pairs of hex digits, as in 00 ff.')
  }
  const wanted = Buffer.from(digits, 'hex')
  return (bytes) => bytes.includes(wanted)
}
