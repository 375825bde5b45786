import type { Api, DeepPartial } from '#dist/protocol/api.js'
import { FetchApi, MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import {
  decodeRequestHeader,
  encodeRequestHeader,
  encodeResponseHeader,
} from '#dist/protocol/headers.js'
import { Reader } from '#dist/protocol/reader.js'
import { randomUuid } from '#dist/protocol/uuid.js'
import { Writer } from '#dist/protocol/writer.js'

import {
  fetchRequest,
  fetchResponse,
  metadataResponse,
  produceRequest,
  produceResponse,
} from './messages.js'
import type { Suite } from './suite.js'

/** The broker's side of each message, header included, with the records cut out as it has them. */
export function timeCodecs(suite: Suite): void {
  const topicId = randomUuid()
  for (const count of [1, 16]) {
    const size = count === 1 ? '1 partition' : `${count} partitions`
    const produce = produceRequest(topicId, count, { ref: 0, length: 170 })
    timeDecoding(suite, ProduceApi, size, produce)
    timeEncoding(suite, ProduceApi, size, produceResponse(topicId, count))
    timeDecoding(suite, FetchApi, size, fetchRequest(topicId, count, 1_000_000))
    timeEncoding(suite, FetchApi, size, fetchResponse(topicId, count))
  }
  timeEncoding(suite, MetadataApi, '100 topics of 10 partitions', metadataResponse(100, 10))
}

function timeDecoding<Request>(
  suite: Suite,
  api: Api<Request, unknown>,
  size: string,
  request: DeepPartial<Request>,
): void {
  const { codec, maxVersion: version } = api
  const writer = new Writer()
  encodeRequestHeader(writer, api, version, 1, 'client-1')
  codec.encodeRequest(writer, version, request)
  const reader = new Reader(writer.buffer)
  suite.time(`codec: decode ${api.name} v${version} request, ${size}`, () => {
    reader.reset(0, writer.offset, true)
    const { apiVersion } = decodeRequestHeader(reader)
    reader.skipTaggedFields()
    return codec.decodeRequest(reader, apiVersion)
  })
}

function timeEncoding<Response>(
  suite: Suite,
  api: Api<unknown, Response>,
  size: string,
  response: Response,
): void {
  const { codec, maxVersion: version } = api
  const writer = new Writer()
  suite.time(`codec: encode ${api.name} v${version} response, ${size}`, () => {
    writer.reset()
    encodeResponseHeader(writer, api, version, 1)
    codec.encodeResponse(writer, version, response)
    return writer.offset
  })
}
