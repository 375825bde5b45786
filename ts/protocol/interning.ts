// Requests repeat a few client ids, topic names and topic ids. Handing out the string that was made
// last time saves a call into C++ and an allocation, and its hash is ready for the Map lookup that
// follows. Both tables have a fixed size: a collision replaces the older entry.

import { UUID_BYTES, ZERO_UUID } from './uuid.js'

const SLOT_BITS = 11
const SLOTS = 1 << SLOT_BITS
/** Beyond this, hashing and comparing in JavaScript costs more than decoding. */
const MAX_INTERNED_BYTES = 64

const strings = Array.from({ length: SLOTS }, () => '')
const uuids = Array.from({ length: SLOTS }, () => ZERO_UUID)
const uuidWords = new Int32Array(SLOTS * 4)

function slotOf(hash: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> (32 - SLOT_BITS)
}

export function stringAt(buffer: Buffer, start: number, length: number): string {
  const end = start + length
  if (length > MAX_INTERNED_BYTES) return buffer.toString('utf8', start, end)

  let hash = 0
  let allBits = 0
  for (let at = start; at < end; at++) {
    const byte = buffer[at]!
    hash = (Math.imul(hash, 31) + byte) | 0
    allBits |= byte
  }
  // Only in ASCII is a byte equal to its character code.
  if (allBits > 0x7f) return buffer.toString('utf8', start, end)

  const slot = slotOf(hash)
  const known = strings[slot]!
  if (known.length === length) {
    let same = 0
    while (same < length && known.charCodeAt(same) === buffer[start + same]) same++
    if (same === length) return known
  }
  return (strings[slot] = buffer.toString('latin1', start, end))
}

/** `view` covers the same bytes as `buffer`. */
export function uuidAt(buffer: Buffer, view: DataView, start: number): string {
  const a = view.getInt32(start)
  const b = view.getInt32(start + 4)
  const c = view.getInt32(start + 8)
  const d = view.getInt32(start + 12)
  const slot = slotOf(a ^ b ^ c ^ d)
  const at = slot * 4
  if (
    uuidWords[at] === a &&
    uuidWords[at + 1] === b &&
    uuidWords[at + 2] === c &&
    uuidWords[at + 3] === d
  ) {
    return uuids[slot]!
  }
  uuidWords[at] = a
  uuidWords[at + 1] = b
  uuidWords[at + 2] = c
  uuidWords[at + 3] = d
  return (uuids[slot] = buffer.toString('base64url', start, start + UUID_BYTES))
}
