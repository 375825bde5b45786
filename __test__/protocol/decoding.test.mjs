import test from 'ava'

import {
  ApiVersionsApi,
  FetchApi,
  FindCoordinatorApi,
  MetadataApi,
  ProduceApi,
} from '#dist/protocol/generated/apis.js'
import { decodeRequestHeader } from '#dist/protocol/headers.js'
import { MAX_MESSAGE_ELEMENTS } from '#dist/protocol/limits.js'
import { MalformedMessageError, Reader } from '#dist/protocol/reader.js'
import { ZERO_UUID } from '#dist/protocol/uuid.js'
import { Writer } from '#dist/protocol/writer.js'
import { hex } from '../support/bytes.mjs'

const decode = (api, version, bytes) => api.codec.decodeRequest(new Reader(bytes), version)

function encode(api, version, request) {
  const writer = new Writer()
  api.codec.encodeRequest(writer, version, request)
  return writer.buffer.subarray(0, writer.offset)
}

const isMalformed = test.macro((t, api, version, bytes, message) => {
  t.throws(() => decode(api, version, hex(bytes)), { instanceOf: MalformedMessageError, message })
})

test('a 20-byte frame that claims 2^31-1 topics is malformed', (t) => {
  const reader = new Reader(hex('0003 0001 00000007 ffff' + '7fffffff 000000000000'))
  t.is(reader.remaining, 20)
  t.deepEqual(decodeRequestHeader(reader), {
    apiKey: 3,
    apiVersion: 1,
    correlationId: 7,
    clientId: null,
  })
  t.throws(() => MetadataApi.codec.decodeRequest(reader, 1), {
    instanceOf: MalformedMessageError,
    message: '2147483647 elements are announced, but only 6 bytes are left',
  })
})

const MALFORMED = {
  'a compact array of 2^32-2 elements': [MetadataApi, 9, 'ffffffff0f 00', /4294967294 elements/],
  'a varint of six bytes': [MetadataApi, 9, '808080808000', /varint/],
  'a null array in a version that forbids it': [MetadataApi, 0, 'ffffffff', /array is null/],
  'a null string in a version that forbids it': [MetadataApi, 9, '02 00 00', /string is null/],
  'a string that runs past the end': [FindCoordinatorApi, 0, '0005 6162', /needs 5 bytes/],
  'a compact string of 32,768 bytes': [FindCoordinatorApi, 3, '818002', /over 32767/],
  'a count of tagged fields past the end': [ApiVersionsApi, 3, '01 01 7f', /127 elements/],
  'a tagged field that runs past the end': [ApiVersionsApi, 3, '01 01 01 09 05 00', /needs 5/],
}

for (const [title, row] of Object.entries(MALFORMED)) {
  test(`${title} is malformed`, isMalformed, ...row)
}

test('the elements of a message are capped', (t) => {
  const withKeys = (count) =>
    encode(FindCoordinatorApi, 4, { coordinatorKeys: Array.from({ length: count }, () => '') })
  const { coordinatorKeys } = decode(FindCoordinatorApi, 4, withKeys(MAX_MESSAGE_ELEMENTS))
  t.is(coordinatorKeys.length, MAX_MESSAGE_ELEMENTS)
  t.throws(() => decode(FindCoordinatorApi, 4, withKeys(MAX_MESSAGE_ELEMENTS + 1)), {
    instanceOf: MalformedMessageError,
    message: /more than 100000 elements/,
  })
})

test('the cap counts nested arrays together, and starts anew with each message', (t) => {
  const half = { partitions: Array.from({ length: MAX_MESSAGE_ELEMENTS / 2 }, () => 0) }
  t.throws(() => decode(FetchApi, 7, encode(FetchApi, 7, { forgottenTopicsData: [half, half] })), {
    instanceOf: MalformedMessageError,
  })
  const bytes = encode(FetchApi, 7, { forgottenTopicsData: [half] })
  const reader = new Reader(bytes)
  for (let round = 0; round < 3; round++) {
    reader.reset(0, bytes.length)
    t.is(FetchApi.codec.decodeRequest(reader, 7).forgottenTopicsData.length, 1)
  }
})

test('a message does not reach into the bytes of the next', (t) => {
  const reader = new Reader(hex('ff 0002 6162'))
  reader.reset(1, 4)
  t.throws(() => FindCoordinatorApi.codec.decodeRequest(reader, 0), {
    instanceOf: MalformedMessageError,
  })
})

test("librdkafka's four-byte null array in a flexible Metadata request means all topics", (t) => {
  t.is(decode(MetadataApi, 9, hex('00000000 01 00 00 00')).topics, null)
})

test('an unknown tag is skipped, and a known one after it is read', (t) => {
  const untagged = encode(FetchApi, 12, {}).subarray(0, -1)
  const request = decode(FetchApi, 12, Buffer.concat([untagged, hex('02 63 02 ffff 00 02 0278')]))
  t.is(request.clusterId, 'x')
})

test('a tagged value cannot be longer than its field', (t) => {
  const untagged = encode(FetchApi, 12, {}).subarray(0, -1)
  t.throws(() => decode(FetchApi, 12, Buffer.concat([untagged, hex('01 00 02 0378 79')])), {
    instanceOf: MalformedMessageError,
  })
})

test('fields that a version lacks get their defaults', (t) => {
  const request = decode(FetchApi, 4, encode(FetchApi, 4, { topics: [{ partitions: [{}] }] }))
  t.like(request, { clusterId: null, replicaState: { replicaId: -1 }, sessionEpoch: -1 })
  t.is(request.topics[0].topicId, ZERO_UUID)
  t.like(request.topics[0].partitions[0], { currentLeaderEpoch: -1, highWatermark: 2 ** 63 })
})

test('records that were cut out decode to their place in the uncut message', (t) => {
  const contents = [Buffer.alloc(200, 'a'), null, Buffer.alloc(0), Buffer.alloc(7, 'b')]
  const requestOf = (fields) => ({
    topicData: [{ name: 't', partitionData: fields.map((records) => ({ records })) }],
  })
  for (const version of [3, 13]) {
    const uncut = encode(ProduceApi, version, requestOf(contents))
    const refs = contents.map((bytes) => bytes && { ref: 0, length: bytes.length })
    const input = Buffer.concat([hex('ffffff'), encode(ProduceApi, version, requestOf(refs))])
    const reader = new Reader(input)
    reader.reset(3, input.length, true)
    const [{ partitionData }] = ProduceApi.codec.decodeRequest(reader, version).topicData
    const found = partitionData.map(
      ({ records }) => records && uncut.subarray(records.ref, records.ref + records.length),
    )
    t.deepEqual(found, contents)
  }
})

test('more names and ids than the interning tables hold still decode to themselves', (t) => {
  const topics = Array.from({ length: 10_000 }, (_, index) => {
    const id = Buffer.alloc(16)
    id.writeInt32BE(index >> 2, (index % 4) * 4)
    return { topicId: id.toString('base64url'), name: `topic-${index}` }
  })
  const bytes = encode(MetadataApi, 12, { topics: [...topics, ...topics] })
  t.deepEqual(decode(MetadataApi, 12, bytes).topics, [...topics, ...topics])
})

test('bytes are copied out of the input', (t) => {
  const input = hex('00000002 0102')
  const bytes = new Reader(input).bytes(false)
  input.fill(0)
  t.deepEqual(bytes, hex('0102'))
})
