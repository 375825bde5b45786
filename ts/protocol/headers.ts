import type { Api, DeepPartial } from './api.js'
import type { Reader } from './reader.js'
import type { Writer } from './writer.js'

/** Before each request and each response. */
export const SIZE_PREFIX_BYTES = 4
const API_VERSIONS_KEY = 18

interface HeaderRules {
  readonly key: number
  readonly firstFlexibleVersion: number
}

export interface RequestHeader {
  readonly apiKey: number
  readonly apiVersion: number
  readonly correlationId: number
  readonly clientId: string | null
}

/** Reads the part that all versions share. In flexible versions, tagged fields follow it. */
export function decodeRequestHeader(reader: Reader): RequestHeader {
  return {
    apiKey: reader.int16(),
    apiVersion: reader.int16(),
    correlationId: reader.int32(),
    clientId: reader.nullableString(false),
  }
}

export function encodeRequestHeader(
  writer: Writer,
  api: HeaderRules,
  version: number,
  correlationId: number,
  clientId: string | null,
): void {
  writer.int16(api.key)
  writer.int16(version)
  writer.int32(correlationId)
  writer.string(clientId, false)
  if (version >= api.firstFlexibleVersion) writer.unsignedVarint(0)
}

/** A whole request with its size in front, in place of what the writer held. */
export function encodeRequestFrame<Request>(
  writer: Writer,
  api: Api<Request, unknown>,
  version: number,
  correlationId: number,
  clientId: string,
  request: DeepPartial<Request>,
): void {
  writer.reset()
  writer.int32(0)
  encodeRequestHeader(writer, api, version, correlationId, clientId)
  api.codec.encodeRequest(writer, version, request)
  writer.buffer.writeInt32BE(writer.offset - SIZE_PREFIX_BYTES)
}

export function encodeResponseHeader(
  writer: Writer,
  api: HeaderRules,
  version: number,
  correlationId: number,
): void {
  writer.int32(correlationId)
  if (responseHeaderHasTags(api, version)) writer.unsignedVarint(0)
}

/** Gives the correlation id. */
export function decodeResponseHeader(reader: Reader, api: HeaderRules, version: number): number {
  const correlationId = reader.int32()
  if (responseHeaderHasTags(api, version)) reader.skipTaggedFields()
  return correlationId
}

/** A client must be able to read the answer to ApiVersions before it knows any version. */
function responseHeaderHasTags(api: HeaderRules, version: number): boolean {
  return version >= api.firstFlexibleVersion && api.key !== API_VERSIONS_KEY
}
