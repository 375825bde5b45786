import { Reader } from '../protocol/reader.js'

/** Holds a batch of envelopes. One that does not fit gets a buffer of its own. */
const ARENA_BYTES = 256 * 1024
const MAX_ENTRIES = 256
/** Kind, slot, connection id, start, end: see crates/binding/src/engine/batch.rs. */
const ENTRY_FIELDS = 5

export const Entry = {
  MESSAGE: 0,
  LARGE_MESSAGE: 1,
  MALFORMED_MESSAGE: 2,
  DISCONNECTED: 3,
  NOTICES: 4,
  HUNG_UP: 5,
  OPENED: 6,
} as const

type ReaderOf = (bytes: Buffer) => Reader

const plainReader: ReaderOf = (bytes) => new Reader(bytes)

/** Where Rust puts a batch of requests or of responses, each without its records. */
export class Batch {
  readonly arena = Buffer.allocUnsafeSlow(ARENA_BYTES)
  readonly entries = new Float64Array(MAX_ENTRIES * ENTRY_FIELDS)
  private readonly reader: Reader

  constructor(readerOf = plainReader) {
    this.reader = readerOf(this.arena)
  }

  kind(index: number): number {
    return this.field(index, 0) | 0
  }

  slot(index: number): number {
    return this.field(index, 1) | 0
  }

  connectionId(index: number): number {
    return this.field(index, 2)
  }

  /** It holds until the next call. */
  envelope(index: number): Reader {
    this.reader.reset(this.field(index, 3) | 0, this.field(index, 4) | 0, true)
    return this.reader
  }

  private field(index: number, field: number): number {
    return this.entries[index * ENTRY_FIELDS + field] ?? Number.NaN
  }
}

export function largeEnvelope(bytes: Buffer, readerOf = plainReader): Reader {
  const reader = readerOf(bytes)
  reader.reset(0, bytes.length, true)
  return reader
}
