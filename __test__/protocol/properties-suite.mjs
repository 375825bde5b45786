import assert from 'node:assert/strict'

import fc from 'fast-check'

import { MalformedMessageError } from '#dist/protocol/reader.js'

import { LAYOUTS, SEED } from './messages.mjs'

/** Every field that was sent comes back; the decoder adds those that the version lacks. */
function assertHolds(decoded, sent) {
  if (sent === null || typeof sent !== 'object' || Buffer.isBuffer(sent)) {
    return assert.deepEqual(decoded, sent)
  }
  assert.equal(decoded.length, sent.length)
  for (const [name, value] of Object.entries(sent)) assertHolds(decoded[name], value)
}

function decodesOrIsMalformed(layout, bytes) {
  try {
    layout.decode(bytes)
  } catch (error) {
    if (!(error instanceof MalformedMessageError)) throw error
  }
}

function checkEveryLayout(t, numRuns, propertyOf) {
  for (const layout of LAYOUTS) {
    t.notThrows(() => fc.assert(propertyOf(layout), { seed: SEED, numRuns }), layout.title)
  }
}

/** `runs` is the number of messages for each version of each request and response. */
export function propertiesSuite(test, runs) {
  test('a message decodes to what was encoded, whatever bytes follow it', (t) => {
    checkEveryLayout(t, runs, ({ arbitrary, encode, decode }) =>
      fc.property(arbitrary, fc.uint8Array(), (message, trailing) => {
        assertHolds(decode(Buffer.concat([encode(message), trailing])), message)
      }),
    )
  })

  test('a message that is cut short is malformed', (t) => {
    checkEveryLayout(t, runs, ({ arbitrary, encode, decode }) =>
      fc.property(arbitrary, fc.nat(), (message, cut) => {
        const bytes = encode(message)
        if (bytes.length === 0) return
        assert.throws(() => decode(bytes.subarray(0, cut % bytes.length)), MalformedMessageError)
      }),
    )
  })

  test('a message with changed bytes decodes or is malformed', (t) => {
    const byte = fc.oneof(fc.constantFrom(0, 1, 0x7f, 0x80, 0xff), fc.nat(0xff))
    const changes = fc.array(fc.tuple(fc.nat(), byte), { minLength: 20, maxLength: 20 })
    checkEveryLayout(t, runs, (layout) =>
      fc.property(layout.arbitrary, changes, (message, changed) => {
        const original = layout.encode(message)
        for (const [position, value] of changed) {
          const bytes = Buffer.from(original)
          bytes[position % bytes.length] = value
          decodesOrIsMalformed(layout, bytes)
        }
      }),
    )
  })

  test('random bytes decode or are malformed', (t) => {
    // Mostly small values, so that lengths fit and decoding gets past the first field.
    const byte = fc.oneof(
      { arbitrary: fc.nat(2), weight: 5 },
      { arbitrary: fc.nat(0xff), weight: 1 },
    )
    checkEveryLayout(t, 2 * runs, (layout) =>
      fc.property(fc.array(byte, { maxLength: 100, size: 'max' }), (bytes) => {
        decodesOrIsMalformed(layout, Buffer.from(bytes))
      }),
    )
  })
}
