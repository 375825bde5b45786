import test from 'ava'
import fc from 'fast-check'
import { ApiVersionsApi, FetchApi, MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { framed, hex } from '../support/bytes.mjs'
import { encodeFrame } from '../support/client.mjs'
import { batchOf, fetchRequest, produce, produceRequest, readAll } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

const topics = { t: {} }

const produceFrame = encodeFrame(ProduceApi, 9, produceRequest('t', batchOf(['a'])))

for (const [what, bytes, cause] of [
  ['a negative size', hex('ffffffff'), /-1 bytes is too short/],
  ['an empty frame', hex('00000000'), /0 bytes is too short/],
  ['an oversized frame', hex('000f4241'), /1000001 bytes is above socket.request.max.bytes/],
  ['an HTTP request', Buffer.from('GET / HTTP/1.1\r\n\r\n'), /looks like HTTP/],
  ['an unknown API', framed(hex('7fff 0000 00000001 ffff')), /API 32767/],
  ['a version that is too new', framed(hex('0003 0063 00000001 ffff')), /Metadata version 99/],
  ['Produce version 2', framed(hex('0000 0002 00000001 ffff')), /Produce version 2/],
  ['a count of 2^31-1', framed(hex('0003 0001 00000001 ffff 7fffffff')), /Metadata.*malformed/],
  ['records that overrun', framed(produceFrame.subarray(4, -20)), /Produce.*malformed/],
]) {
  test(`${what} closes that connection only, and the log names peer and cause`, async (t) => {
    const broker = await startTestBroker(t, { topics, config: { 'socket.request.max.bytes': 1e6 } })
    const [good, bad] = [await broker.connect(), await broker.connect()]
    const peer = `127.0.0.1:${bad.socket.localPort}`
    bad.socket.write(bytes)
    await bad.closed
    const line = await until(() => broker.logs.find((entry) => entry.peer === peer))
    t.regex(line.cause, cause)
    t.like(await produce(good, 't', batchOf(['a'])), { error: 'NONE', baseOffset: 0 })
  })
}

test('requests before a malformed one are answered, and those behind it have no effect', async (t) => {
  const broker = await startTestBroker(t, { topics })
  const client = await broker.connect()
  const frame = (value) => encodeFrame(ProduceApi, 9, produceRequest('t', batchOf([value])))
  const malformed = framed(produceFrame.subarray(4, -20))
  client.socket.write(Buffer.concat([frame('before'), malformed, frame('behind')]))
  await client.expect(ProduceApi, 9, 0)
  await client.closed
  t.deepEqual(await readAll(await broker.connect(), 't'), ['before'])
})

test('a request may arrive a byte at a time', async (t) => {
  const broker = await startTestBroker(t, { topics })
  const client = await broker.connect()
  const answer = client.expect(ProduceApi, 9, 0)
  for (const byte of produceFrame) {
    await new Promise((resolve) => client.socket.write(Buffer.of(byte), resolve))
  }
  t.is((await answer).responses[0].partitionResponses[0].baseOffset, 0)
})

test('a null client id, any correlation id and trailing bytes are accepted', async (t) => {
  const broker = await startTestBroker(t, { topics })
  const client = await broker.connect()
  for (const correlationId of [-(2 ** 31), 7, 7, 2 ** 31 - 1]) {
    const frame = encodeFrame(MetadataApi, 9, { topics: null }, { correlationId, clientId: null })
    client.socket.write(framed(Buffer.concat([frame.subarray(4), Buffer.alloc(3)])))
    t.is((await client.expect(MetadataApi, 9, correlationId)).topics[0].name, 't')
  }
})

test('a request and an answer of megabytes pass whole', async (t) => {
  const broker = await startTestBroker(t)
  const client = await broker.connect()
  const names = Array.from({ length: 20_000 }, (_, index) => String(index).padStart(200, 'x'))
  const request = { topics: names.map((name) => ({ name })), allowAutoTopicCreation: false }
  const answered = (await client.send(MetadataApi, 12, request)).topics.map(({ name }) => name)
  t.deepEqual(answered.toSorted(), names.toSorted())
})

test('damaged requests never stop the broker or leave anything held', async (t) => {
  const broker = await startTestBroker(t, {
    topics,
    config: { 'auto.create.topics.enable': false },
  })
  const frames = [
    ...[3, 9, 12].map((version) =>
      encodeFrame(ProduceApi, version, produceRequest('t', batchOf(['a']))),
    ),
    ...[4, 12].map((version) => encodeFrame(FetchApi, version, fetchRequest('t', 0))),
    encodeFrame(MetadataApi, 12, { topics: [{ name: 't' }] }),
    encodeFrame(ApiVersionsApi, 3, { clientSoftwareName: 'a', clientSoftwareVersion: '1' }),
  ]
  const damage = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 2, 0x7f, 0x80, 0xff)), {
    minLength: 1,
    maxLength: 3,
  })
  const cases = fc.sample(fc.tuple(fc.constantFrom(...frames), damage), { seed: 1, numRuns: 1500 })
  for (const [frame, changes] of cases) {
    const damaged = Buffer.from(frame)
    for (const [at, byte] of changes) damaged[4 + (at % (frame.length - 4))] = byte
    const client = await broker.connect()
    client.socket.end(damaged)
    await client.closed
  }
  await until(() => broker.stats().openConnections === 0)
  t.like(broker.stats(), { requestsInProgress: 0, heldRanges: 0, heldRequestBytes: 0 })
  t.deepEqual(
    broker.logs.filter(({ level }) => level === 'error'),
    [],
  )
})
