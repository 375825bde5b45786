import { MalformedMessageError, Reader } from '../protocol/reader.js'

/**
 * Reads what this broker stored. The limits on a request's elements and long strings do not apply:
 * a record can hold what many requests brought, and a log must load whatever was written to it.
 */
export class StoredReader extends Reader {
  override nullableArrayLength(flexible: boolean): number {
    return this.checked(flexible ? this.unsignedVarint() - 1 : this.int32())
  }

  override nullableString(flexible: boolean): string | null {
    const length = this.checked(flexible ? this.unsignedVarint() - 1 : this.int16())
    if (length < 0) return null
    this.offset += length
    return this.buffer.toString('utf8', this.offset - length, this.offset)
  }

  private checked(length: number): number {
    if (length > this.remaining) {
      throw new MalformedMessageError(`a length is ${length}, with ${this.remaining} bytes left`)
    }
    return Math.max(length, -1)
  }
}
