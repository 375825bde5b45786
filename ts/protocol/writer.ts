import { MAX_STRING_BYTES } from './limits.js'
import type { Records } from './records.js'
import { UUID_BYTES, ZERO_UUID } from './uuid.js'

/** Up to here, a loop in JavaScript beats a call into C++. */
const MAX_SHORT_STRING_LENGTH = 64
const MAX_VARINT_BYTES = 5
const MAX_INT64 = 2n ** 63n - 1n
const MIN_INT64 = -(2n ** 63n)

/** Writes the protocol's types into a buffer that grows as needed. */
export class Writer {
  /** Replaced when it grows. */
  buffer: Buffer
  offset = 0
  /** For each RecordsRef written: the offset at which its bytes belong, then its `ref`. */
  readonly splices: number[] = []
  splicedBytes = 0
  private view: DataView
  private lastUuid = ZERO_UUID
  private readonly lastUuidBytes = Buffer.alloc(UUID_BYTES)
  private readonly lastUuidView = viewOf(this.lastUuidBytes)

  constructor(initialBytes = 256) {
    this.buffer = Buffer.allocUnsafeSlow(initialBytes)
    this.view = viewOf(this.buffer)
  }

  reset(): void {
    this.offset = 0
    this.splices.length = 0
    this.splicedBytes = 0
  }

  bool(value: boolean): void {
    this.int8(value ? 1 : 0)
  }

  int8(value: number): void {
    const at = this.claim(1)
    this.view.setInt8(at, value)
  }

  int16(value: number): void {
    const at = this.claim(2)
    this.view.setInt16(at, value)
  }

  uint16(value: number): void {
    const at = this.claim(2)
    this.view.setUint16(at, value)
  }

  int32(value: number): void {
    const at = this.claim(4)
    this.view.setInt32(at, value)
  }

  /** Clamps, because the nearest number to the largest int64 lies just outside the range. */
  int64(value: number): void {
    if (Math.abs(value) >= 2 ** 63) return this.bigInt64(value > 0 ? MAX_INT64 : MIN_INT64)
    const at = this.claim(8)
    this.view.setInt32(at, Math.floor(value / 2 ** 32))
    this.view.setInt32(at + 4, value | 0)
  }

  bigInt64(value: bigint): void {
    const at = this.claim(8)
    this.view.setBigInt64(at, value)
  }

  float64(value: number): void {
    const at = this.claim(8)
    this.view.setFloat64(at, value)
  }

  unsignedVarint(value: number): void {
    let rest = value
    for (; rest > 0x7f; rest >>>= 7) this.int8(rest | 0x80)
    this.int8(rest)
  }

  uuid(value: string): void {
    if (value !== this.lastUuid) this.decodeUuid(value)
    const at = this.claim(UUID_BYTES)
    for (let word = 0; word < UUID_BYTES; word += 4) {
      this.view.setInt32(at + word, this.lastUuidView.getInt32(word))
    }
  }

  string(value: string | null, flexible: boolean): void {
    if (value === null) return this.stringLength(-1, flexible)
    if (value.length <= MAX_SHORT_STRING_LENGTH && this.tryAscii(value, flexible)) return
    const length = Buffer.byteLength(value)
    if (length > MAX_STRING_BYTES) {
      throw new RangeError(`a string of ${length} bytes exceeds the protocol's ${MAX_STRING_BYTES}`)
    }
    this.stringLength(length, flexible)
    const at = this.claim(length)
    this.buffer.write(value, at)
  }

  bytes(value: Uint8Array | null, flexible: boolean): void {
    if (value === null) return this.length(-1, flexible)
    this.length(value.length, flexible)
    this.raw(value)
  }

  /** Without a length in front. */
  raw(value: Uint8Array): void {
    const at = this.claim(value.length)
    this.buffer.set(value, at)
  }

  records(value: Records | null, flexible: boolean): void {
    if (value === null || !('ref' in value)) return this.bytes(value, flexible)
    this.length(value.length, flexible)
    this.splices.push(this.offset, value.ref)
    this.splicedBytes += value.length
  }

  /** The length of an array or a bytes field; -1 stands for null. */
  length(length: number, flexible: boolean): void {
    if (flexible) this.unsignedVarint(length + 1)
    else this.int32(length)
  }

  /** Write the field's value next, then hand the result to `endTaggedField`. */
  beginTaggedField(tag: number): number {
    this.unsignedVarint(tag)
    this.claim(MAX_VARINT_BYTES)
    return this.offset
  }

  /** Puts the size before the value, and closes the gap that a short size leaves. */
  endTaggedField(valueStart: number): void {
    const valueEnd = this.offset
    this.offset = valueStart - MAX_VARINT_BYTES
    this.unsignedVarint(valueEnd - valueStart)
    this.buffer.copyWithin(this.offset, valueStart, valueEnd)
    this.offset += valueEnd - valueStart
  }

  /** Steps over `length` bytes and gives their position. Read `buffer` and `view` only after it. */
  private claim(length: number): number {
    const at = this.offset
    if (at + length > this.buffer.length) this.grow(at + length)
    this.offset = at + length
    return at
  }

  private grow(neededBytes: number): void {
    const larger = Buffer.allocUnsafeSlow(Math.max(neededBytes, this.buffer.length * 2))
    larger.set(this.buffer)
    this.buffer = larger
    this.view = viewOf(larger)
  }

  private stringLength(length: number, flexible: boolean): void {
    if (flexible) this.unsignedVarint(length + 1)
    else this.int16(length)
  }

  /** Leaves the offset where it was unless the string is all ASCII. */
  private tryAscii(value: string, flexible: boolean): boolean {
    const start = this.offset
    this.stringLength(value.length, flexible)
    const at = this.claim(value.length)
    const buffer = this.buffer
    let allBits = 0
    for (let index = 0; index < value.length; index++) {
      const code = value.charCodeAt(index)
      buffer[at + index] = code
      allBits |= code
    }
    if (allBits <= 0x7f) return true
    this.offset = start
    return false
  }

  private decodeUuid(value: string): void {
    if (
      value.length !== ZERO_UUID.length ||
      this.lastUuidBytes.write(value, 'base64url') < UUID_BYTES
    ) {
      this.lastUuidBytes.write(this.lastUuid, 'base64url')
      throw new RangeError(`${JSON.stringify(value)} is not a uuid`)
    }
    this.lastUuid = value
  }
}

/** Guards a field that may be null only in other versions than the one being written. */
export function notNull<Value>(value: Value | null, field: string, version: number): Value {
  if (value === null) throw new RangeError(`${field} cannot be null in version ${version}`)
  return value
}

function viewOf(buffer: Buffer): DataView {
  return new DataView(buffer.buffer, buffer.byteOffset, buffer.length)
}
