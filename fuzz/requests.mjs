// A request's header and body. It is refused as malformed, or survives a round trip.

import assert from 'node:assert/strict'

import * as generated from '#dist/protocol/generated/apis.js'
import { decodeRequestHeader } from '#dist/protocol/headers.js'
import { MalformedMessageError, Reader } from '#dist/protocol/reader.js'
import { Writer } from '#dist/protocol/writer.js'

const APIS = new Map(Object.values(generated).map((api) => [api.key, api]))

function encode(api, version, request) {
  const writer = new Writer(64)
  api.codec.encodeRequest(writer, version, request)
  return writer.buffer.subarray(0, writer.offset)
}

export function fuzz(input) {
  const reader = new Reader(input)
  let api, version, request
  try {
    const header = decodeRequestHeader(reader)
    api = APIS.get(header.apiKey)
    version = header.apiVersion
    if (!api || version < api.minVersion || version > api.maxVersion) return
    if (version >= api.firstFlexibleVersion) reader.skipTaggedFields()
    request = api.codec.decodeRequest(reader, version)
  } catch (error) {
    if (error instanceof MalformedMessageError) return
    throw error
  }
  const bytes = encode(api, version, request)
  assert.deepEqual(encode(api, version, api.codec.decodeRequest(new Reader(bytes), version)), bytes)
}
