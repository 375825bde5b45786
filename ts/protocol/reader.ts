import { stringAt, uuidAt } from './interning.js'
import {
  LONG_STRING_BYTES,
  MAX_LONG_STRINGS,
  MAX_MESSAGE_ELEMENTS,
  MAX_STRING_BYTES,
} from './limits.js'
import type { Records } from './records.js'
import { UUID_BYTES } from './uuid.js'

/** The peer's bytes are no message of the protocol. Decoding throws nothing else. */
export class MalformedMessageError extends Error {
  override readonly name = 'MalformedMessageError'
}

const NULL_LENGTH = -1

/** Reads the protocol's types from one message. Nothing is read or allocated beyond its end. */
export class Reader {
  offset = 0
  private start = 0
  private end: number
  private recordsCut = false
  private cutBytes = 0
  private elementsLeft: number
  private longStrings = 0
  private readonly view: DataView

  constructor(
    readonly buffer: Buffer,
    private readonly elementsMax = MAX_MESSAGE_ELEMENTS,
    private readonly elementsSetting?: string,
  ) {
    this.elementsLeft = elementsMax
    this.view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length)
    this.end = buffer.length
  }

  /**
   * Turns to the message between `start` and `end`. With `recordsCut`, each records field has its
   * length but not its bytes, and decodes to their position in the uncut message.
   */
  reset(start: number, end: number, recordsCut = false): void {
    this.offset = start
    this.start = start
    this.end = end
    this.recordsCut = recordsCut
    this.cutBytes = 0
    this.elementsLeft = this.elementsMax
    this.longStrings = 0
  }

  get remaining(): number {
    return this.end - this.offset
  }

  /** The message's size, with the records that were cut from the part read so far. */
  get messageBytes(): number {
    return this.end - this.start + this.cutBytes
  }

  /** All that is left, for a message without fields. */
  rest(): Buffer {
    return this.slice(this.remaining)
  }

  bool(): boolean {
    return this.int8() !== 0
  }

  int8(): number {
    return this.view.getInt8(this.take(1))
  }

  int16(): number {
    return this.view.getInt16(this.take(2))
  }

  uint16(): number {
    return this.view.getUint16(this.take(2))
  }

  int32(): number {
    return this.view.getInt32(this.take(4))
  }

  /** Exact up to 2^53, which no offset or timestamp reaches; the nearest number beyond. */
  int64(): number {
    const at = this.take(8)
    const high = this.view.getInt32(at)
    const low = this.view.getInt32(at + 4)
    // Without floating-point arithmetic a small value stays a small integer, which V8 does not box.
    return high === low >> 31 ? low : high * 2 ** 32 + (low >>> 0)
  }

  bigInt64(): bigint {
    return this.view.getBigInt64(this.take(8))
  }

  float64(): number {
    return this.view.getFloat64(this.take(8))
  }

  unsignedVarint(): number {
    const first = this.int8()
    return first >= 0 ? first : this.restOfVarint(first & 0x7f)
  }

  uuid(): string {
    return uuidAt(this.buffer, this.view, this.take(UUID_BYTES))
  }

  string(flexible: boolean): string {
    return this.nullableString(flexible) ?? refuseNull('a string')
  }

  nullableString(flexible: boolean): string | null {
    const length = flexible ? this.unsignedVarint() - 1 : this.int16()
    if (length < 0) return null
    if (length > LONG_STRING_BYTES) this.admitLongString(length)
    const text = stringAt(this.buffer, this.take(length), length)
    // Each byte that is not UTF-8 becomes three, and the string must fit into answers again.
    if (length * 3 > MAX_STRING_BYTES && Buffer.byteLength(text) > MAX_STRING_BYTES) {
      throw new MalformedMessageError(`a string of ${length} bytes is not UTF-8`)
    }
    return text
  }

  bytes(flexible: boolean): Buffer {
    return this.nullableBytes(flexible) ?? refuseNull('a bytes field')
  }

  /** A copy, because the input is overwritten by later messages. */
  nullableBytes(flexible: boolean): Buffer | null {
    const length = this.length(flexible)
    return length < 0 ? null : Buffer.from(this.slice(length))
  }

  records(flexible: boolean): Records {
    return this.nullableRecords(flexible) ?? refuseNull('a records field')
  }

  /** Records that were not cut out are a view of the input. */
  nullableRecords(flexible: boolean): Records | null {
    const length = this.length(flexible)
    if (length < 0) return null
    if (!this.recordsCut) return this.slice(length)
    const ref = this.offset - this.start + this.cutBytes
    this.cutBytes += length
    return { ref, length }
  }

  arrayLength(flexible: boolean): number {
    const length = this.nullableArrayLength(flexible)
    return length === NULL_LENGTH ? refuseNull('an array') : length
  }

  /** Gives -1 for null. */
  nullableArrayLength(flexible: boolean): number {
    const length = this.length(flexible)
    return length < 0 ? NULL_LENGTH : this.admitElements(length)
  }

  /** Reads the byte that precedes a struct which may be null. */
  structIsPresent(): boolean {
    return this.int8() >= 0
  }

  taggedFieldCount(): number {
    const count = this.unsignedVarint()
    return count === 0 ? 0 : this.admitElements(count)
  }

  /** Follows a field's tag, and confines reading to that field. Hand the result to `leave`. */
  enterTaggedField(): number {
    const size = this.unsignedVarint()
    if (size > this.remaining) this.refuseOverrun(size)
    const outerEnd = this.end
    this.end = this.offset + size
    return outerEnd
  }

  /** Skips what is left of the field: all of it, if its tag is unknown. */
  leaveTaggedField(outerEnd: number): void {
    this.offset = this.end
    this.end = outerEnd
  }

  skipTaggedFields(): void {
    for (let left = this.taggedFieldCount(); left > 0; left--) {
      this.unsignedVarint()
      this.take(this.unsignedVarint())
    }
  }

  /** Steps over `length` bytes and gives their position. */
  private take(length: number): number {
    const at = this.offset
    if (length > this.end - at) this.refuseOverrun(length)
    this.offset = at + length
    return at
  }

  private slice(length: number): Buffer {
    const at = this.take(length)
    return this.buffer.subarray(at, at + length)
  }

  private length(flexible: boolean): number {
    return flexible ? this.unsignedVarint() - 1 : this.int32()
  }

  private restOfVarint(lowBits: number): number {
    let value = lowBits
    for (let shift = 7; shift <= 28; shift += 7) {
      const byte = this.int8()
      value |= (byte & 0x7f) << shift
      if (byte >= 0) return value >>> 0
    }
    throw new MalformedMessageError('a varint is longer than 5 bytes')
  }

  private admitLongString(length: number): void {
    if (length > MAX_STRING_BYTES) {
      throw new MalformedMessageError(`a string has ${length} bytes, over ${MAX_STRING_BYTES}`)
    }
    if (++this.longStrings > MAX_LONG_STRINGS) {
      throw new MalformedMessageError(
        `more than ${MAX_LONG_STRINGS} strings have over ${LONG_STRING_BYTES} bytes`,
      )
    }
  }

  /** Every element takes at least one byte. */
  private admitElements(count: number): number {
    if (count > this.remaining) {
      throw new MalformedMessageError(
        `${count} elements are announced, but only ${this.remaining} bytes are left`,
      )
    }
    this.elementsLeft -= count
    if (this.elementsLeft < 0) {
      const setting = this.elementsSetting === undefined ? '' : ` (${this.elementsSetting})`
      throw new MalformedMessageError(
        `the message has more than ${this.elementsMax} elements${setting}`,
      )
    }
    return count
  }

  private refuseOverrun(length: number): never {
    throw new MalformedMessageError(
      `a field at byte ${this.offset - this.start + this.cutBytes} needs ${length} bytes, ` +
        `but only ${this.remaining} are left`,
    )
  }
}

function refuseNull(what: string): never {
  throw new MalformedMessageError(`${what} is null where the protocol forbids it`)
}
