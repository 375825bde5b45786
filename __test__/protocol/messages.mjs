// Arbitrary messages for every API that has a codec, shaped by the description of the protocol.

import { readFileSync } from 'node:fs'

import fc from 'fast-check'

import * as generated from '#dist/protocol/generated/apis.js'
import { Reader } from '#dist/protocol/reader.js'
import { Writer } from '#dist/protocol/writer.js'
import { DESCRIPTION_PATH, elementType, parseVersions } from '#scripts/codegen/description.js'

export const SEED = 20_260_101

const description = JSON.parse(readFileSync(DESCRIPTION_PATH, 'utf8'))

const integer = (bits) => fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 })
const buffer = (limits) => fc.uint8Array(limits).map((bytes) => Buffer.from(bytes))

const PRIMITIVES = {
  bool: fc.boolean(),
  int8: integer(8),
  int16: integer(16),
  uint16: fc.nat(0xffff),
  int32: integer(32),
  int64: fc.oneof(integer(32), fc.maxSafeInteger()),
  float64: fc.double({ noNaN: true }),
  producerId: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  uuid: buffer({ minLength: 16, maxLength: 16 }).map((bytes) => bytes.toString('base64url')),
  string: fc.oneof(fc.string({ maxLength: 150, size: 'max' }), fc.string({ unit: 'grapheme' })),
  bytes: buffer(),
  records: buffer(),
}

/** Each version of each request and response: `{ api, kind, version, title, encode, decode }`. */
export const LAYOUTS = Object.values(generated)
  .filter((api) => api.codec)
  .flatMap((api) =>
    ['Request', 'Response'].flatMap((kind) =>
      Array.from({ length: api.maxVersion - api.minVersion + 1 }, (_, index) =>
        layout(api, kind, api.minVersion + index),
      ),
    ),
  )

function layout(api, kind, version) {
  const structs = description.apis[api.name][kind.toLowerCase()]
  return {
    api,
    kind,
    version,
    title: `${api.name}${kind} v${version}`,
    /** Messages with exactly the fields of this version. */
    arbitrary: arbitraryOf(api.name + kind, structs, version),
    encode(message) {
      const writer = new Writer(1)
      api.codec[`encode${kind}`](writer, version, message)
      return writer.buffer.subarray(0, writer.offset)
    },
    decode: (bytes) => api.codec[`decode${kind}`](new Reader(bytes), version),
  }
}

function arbitraryOf(type, structs, version) {
  const element = elementType(type)
  if (element) return fc.array(arbitraryOf(element, structs, version), { maxLength: 3 })
  if (type in PRIMITIVES) return PRIMITIVES[type]
  const holds = (versions) => {
    const { min, max } = parseVersions(versions)
    return min <= version && version <= max
  }
  const fields = Object.entries(structs[type])
    .filter(([, field]) => holds(field.versions ?? '0+'))
    .map(([name, field]) => {
      const value = arbitraryOf(field.type, structs, version)
      return [name, holds(field.nullable) ? fc.option(value) : value]
    })
  return fc.record(Object.fromEntries(fields), { noNullPrototype: true })
}
