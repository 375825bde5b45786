import test from 'ava'
import fc from 'fast-check'

import { ApiError, ErrorCode, errorName } from '#dist/protocol/errors.js'
import { ApiVersionsApi, FetchApi, MetadataApi } from '#dist/protocol/generated/apis.js'
import { encodeResponseHeader } from '#dist/protocol/headers.js'
import { randomUuid } from '#dist/protocol/uuid.js'
import { Writer } from '#dist/protocol/writer.js'

import { encodeFrame } from '../support/client.mjs'
import { SEED } from './messages.mjs'

function written(write) {
  const writer = new Writer(1)
  write(writer)
  return writer.buffer.toString('hex', 0, writer.offset)
}

test('an int64 is written as Buffer writes it', (t) => {
  const property = fc.property(fc.maxSafeInteger(), (value) => {
    const expected = Buffer.alloc(8)
    expected.writeBigInt64BE(BigInt(value))
    return written((writer) => writer.int64(value)) === expected.toString('hex')
  })
  t.notThrows(() => fc.assert(property, { seed: SEED, numRuns: 1000 }))
})

test('a number beyond the int64 range is clamped', (t) => {
  const bytes = [2 ** 63, Infinity, -(2 ** 64)].map((n) => written((writer) => writer.int64(n)))
  t.deepEqual(bytes, ['7fffffffffffffff', '7fffffffffffffff', '8000000000000000'])
})

test('a string is measured in UTF-8 bytes, up to 32,767', (t) => {
  const encode = (text) => written((writer) => writer.string(text, false))
  t.is(encode('é'), '0002c3a9')
  t.true(encode('a'.repeat(32_767)).startsWith('7fff61'))
  t.throws(() => encode('é'.repeat(16_384)), { instanceOf: RangeError })
})

test('null is refused in a version that forbids it', (t) => {
  t.throws(() => encodeFrame(MetadataApi, 0, { topics: null }), {
    message: 'MetadataRequest.topics cannot be null in version 0',
  })
})

test('a string that is no uuid is refused, and does not spoil the next one', (t) => {
  const uuid = randomUuid()
  const bytes = written((writer) => {
    writer.uuid(uuid)
    t.throws(() => writer.uuid('abcdefgh!!!!!!!!!!!!!!'), { instanceOf: RangeError })
    writer.uuid(uuid)
  })
  t.is(bytes, Buffer.from(uuid, 'base64url').toString('hex').repeat(2))
})

test('a random uuid cannot be taken for a command-line option', (t) => {
  const uuids = Array.from({ length: 1000 }, randomUuid)
  t.true(uuids.every((uuid) => /^\w[\w-]{21}$/.test(uuid)))
  t.is(new Set(uuids).size, uuids.length)
})

test('a flexible response header has tagged fields, except for ApiVersions', (t) => {
  const header = (api, version) => written((w) => encodeResponseHeader(w, api, version, -2))
  t.is(header(MetadataApi, 8), 'fffffffe')
  t.is(header(MetadataApi, 9), 'fffffffe00')
  t.is(header(ApiVersionsApi, 3), 'fffffffe')
})

test('the client id keeps its int16 length in a flexible request header', (t) => {
  const frame = encodeFrame(ApiVersionsApi, 3, {}, { correlationId: 1, clientId: 'a' })
  t.is(frame.toString('hex', 4, 16), '00120003' + '00000001' + '000161' + '00')
})

test('splicing referenced records in gives the bytes of a response that held them', (t) => {
  const contents = [Buffer.alloc(300, 'a'), Buffer.alloc(5, 'b')]
  const encode = (fields) => {
    const partitions = fields.map((records, partitionIndex) => ({
      partitionIndex,
      errorCode: 0,
      highWatermark: 1,
      lastStableOffset: 1,
      logStartOffset: 0,
      currentLeader: { leaderId: 1, leaderEpoch: 2 },
      abortedTransactions: null,
      preferredReadReplica: -1,
      records,
    }))
    const writer = new Writer(1)
    const response = { throttleTimeMs: 0, errorCode: 0, sessionId: 0 }
    FetchApi.codec.encodeResponse(writer, 12, {
      ...response,
      responses: [{ topic: 't', partitions }],
    })
    return writer
  }
  const whole = encode(contents)
  const { buffer, offset, splices, splicedBytes } = encode(
    contents.map(({ length }, ref) => ({ ref, length })),
  )
  const [firstAt, firstRef, secondAt, secondRef] = splices
  const spliced = Buffer.concat([
    buffer.subarray(0, firstAt),
    contents[firstRef],
    buffer.subarray(firstAt, secondAt),
    contents[secondRef],
    buffer.subarray(secondAt, offset),
  ])
  t.deepEqual(spliced, whole.buffer.subarray(0, whole.offset))
  t.is(splicedBytes, 305)
})

test('an error code has a name, also when Kafka does not know it', (t) => {
  t.like(new ApiError(ErrorCode.UNKNOWN_TOPIC_ID), { code: 100, message: 'UNKNOWN_TOPIC_ID' })
  t.is(errorName(9999), 'error code 9999')
})
