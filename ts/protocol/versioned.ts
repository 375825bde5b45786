// Record keys, record values and the consumer protocol all start with an int16 that says how to
// read the rest.

import type { Reader } from './reader.js'
import { Writer } from './writer.js'

/** A generated codec. */
export interface Format<Message> {
  readonly maxVersion: number
  readonly decode: (reader: Reader, version: number) => Message
  readonly encode: (writer: Writer, version: number, message: Message) => void
}

const writer = new Writer()

/** The result is a view that the next call overwrites. */
export function encodeToScratch<Message>(
  prefix: number,
  format: Format<Message>,
  version: number,
  message: Message,
): Buffer {
  writer.reset()
  writer.int16(prefix)
  format.encode(writer, version, message)
  return writer.buffer.subarray(0, writer.offset)
}
