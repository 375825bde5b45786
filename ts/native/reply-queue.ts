import type { NativeEngine } from '#addon'
import { SIZE_PREFIX_BYTES } from '../protocol/headers.js'
import { Writer } from '../protocol/writer.js'

const ARENA_BYTES = 64 * 1024
/** An arena that a large response has grown beyond this is let go. */
const MAX_KEPT_ARENA_BYTES = 1024 * 1024
/** Slot, action, start, end, count of file ranges: see crates/binding/src/engine/requests.rs. */
const REPLY_FIELDS = 5

const Action = { SEND: 0, NO_OP: 1, CLOSE: 2, SEND_AND_CLOSE: 3 } as const

export interface ResponseSource {
  encode(writer: Writer): void
}

/** Collects replies, so that a batch of them crosses into Rust in one call. */
export class ReplyQueue {
  private writer = new Writer(ARENA_BYTES)
  private fields = new Uint32Array(256 * REPLY_FIELDS)
  private length = 0

  /** `onFirstReply` must see to it that `flush` is called soon. */
  constructor(
    private readonly native: NativeEngine,
    private readonly onFirstReply: () => void,
  ) {}

  /** If encoding throws, nothing is queued and the response's file ranges are released. */
  send(slot: number, response: ResponseSource): void {
    this.encode(slot, response, Action.SEND)
  }

  /** Nothing more is read from the connection, and it closes once the answer is written. */
  sendAndClose(slot: number, response: ResponseSource): void {
    this.encode(slot, response, Action.SEND_AND_CLOSE)
  }

  private encode(slot: number, response: ResponseSource, action: number): void {
    const { writer } = this
    const start = writer.offset
    try {
      writer.int32(0)
      response.encode(writer)
      const size = writer.offset - start - SIZE_PREFIX_BYTES + writer.splicedBytes
      writer.buffer.writeInt32BE(size, start)
      this.push(slot, action, start)
    } catch (error) {
      writer.offset = start
      for (const [index, ref] of writer.splices.entries()) {
        if (index % 2 === 1) this.native.releaseRange(ref)
      }
      throw error
    } finally {
      if (writer.splices.length > 0) writer.splices.length = 0
      writer.splicedBytes = 0
    }
  }

  skip(slot: number): void {
    this.push(slot, Action.NO_OP, 0)
  }

  close(slot: number): void {
    this.push(slot, Action.CLOSE, 0)
  }

  flush(): void {
    if (this.length === 0) return
    this.native.sendReplies(this.writer.buffer, this.fields, this.length)
    this.length = 0
    if (this.writer.buffer.length > MAX_KEPT_ARENA_BYTES) this.writer = new Writer(ARENA_BYTES)
    else this.writer.offset = 0
  }

  private push(slot: number, action: number, start: number): void {
    const { splices, offset } = this.writer
    const at = this.length
    this.length += REPLY_FIELDS + splices.length
    if (this.length > this.fields.length) {
      const larger = new Uint32Array(this.length * 2)
      larger.set(this.fields)
      this.fields = larger
    }
    const { fields } = this
    fields[at] = slot
    fields[at + 1] = action
    fields[at + 2] = start
    fields[at + 3] = offset
    fields[at + 4] = splices.length / 2
    if (splices.length > 0) fields.set(splices, at + REPLY_FIELDS)
    if (at === 0) this.onFirstReply()
  }
}
