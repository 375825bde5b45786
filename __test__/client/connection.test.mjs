import assert from 'node:assert/strict'
import test from 'ava'
import fc from 'fast-check'
import { Connection } from '#dist/client/connection.js'
import { FrameSplitter } from '#dist/client/frame-splitter.js'
import { ApiVersionsApi, HeartbeatApi, MetadataApi } from '#dist/protocol/generated/apis.js'
import { Writer } from '#dist/protocol/writer.js'
import { startTestBroker } from '../support/broker.mjs'
import { framed } from '../support/bytes.mjs'
import { startFakeServer } from '../support/fake-server.mjs'

const TIMEOUTS = { connectMs: 60_000, requestMs: 60_000 }

/** The address of a server that does this with each socket's first request. */
function serverThat(t, react) {
  return startFakeServer(t, (socket) => socket.once('data', (request) => react(socket, request)))
}

test('frames come out whole, however the stream is cut', (t) => {
  const property = fc.property(
    fc.array(fc.uint8Array()),
    fc.integer({ min: 1, max: 20 }),
    (bodies, step) => {
      const stream = Buffer.concat(bodies.map((body) => framed(body)))
      const splitter = new FrameSplitter()
      const frames = []
      for (let at = 0; at < stream.length; at += step) {
        frames.push(...splitter.push(stream.subarray(at, at + step)))
      }
      assert.deepEqual(
        frames,
        bodies.map((body) => Buffer.from(body)),
      )
    },
  )
  t.notThrows(() => fc.assert(property, { seed: 1 }))
})

test('it uses the newest version in common, and refuses an API without one', async (t) => {
  const { server } = await startTestBroker(t, { topics: { orders: {} } })
  const connection = await Connection.open(server.endpoints[0], TIMEOUTS)
  t.teardown(() => connection.close())
  const knowing = (minVersion, maxVersion) => ({
    ...MetadataApi,
    codec: MetadataApi.codec,
    minVersion,
    maxVersion,
  })
  const [old, newer] = await Promise.all(
    [knowing(0, 9), knowing(0, 999)].map((api) => connection.send(api, { topics: null })),
  )
  // Topic ids came with version 10.
  t.not(old.topics[0].topicId, newer.topics[0].topicId)
  t.is(newer.topics[0].topicId, server.metadata.image.topicByName('orders').id)
  await t.throwsAsync(connection.send(knowing(998, 999), {}), { message: /no version of Metadata/ })
  t.true(connection.isOpen)
})

for (const [title, react, message, connectMs = 60_000] of [
  ['is silent', () => {}, /nothing came for 50 ms/, 50],
  ['hangs up', (socket) => socket.end(), /closed the connection/],
  ['speaks HTTP', (socket) => socket.write('HTTP/1.1 400 Bad Request\r\n\r\n'), /Kafka listener/],
  ['cuts its answer short', (socket) => socket.write(framed(Buffer.alloc(5))), /Kafka listener/],
  ['mixes up requests', (socket) => socket.write(framed(Buffer.alloc(10, 1))), /another request/],
]) {
  test(`a server that ${title} gives an error that names it`, async (t) => {
    const address = await serverThat(t, react)
    const error = await t.throwsAsync(Connection.open(address, { ...TIMEOUTS, connectMs }), {
      name: 'ConnectionError',
      message,
    })
    t.true(error.message.includes(`127.0.0.1:${address.port}`))
  })
}

test('nothing is sent during a throttle, which counts against no time limit', async (t) => {
  const throttleTimeMs = 600
  const arrivalsMs = []
  const answer = (socket, request, api, version, response) => {
    const writer = new Writer()
    writer.int32(request.readInt32BE(8))
    api.codec.encodeResponse(writer, version, response)
    socket.write(framed(writer.buffer.subarray(0, writer.offset)))
  }
  const address = await serverThat(t, (socket, first) => {
    const apiKeys = [{ apiKey: HeartbeatApi.key, minVersion: 1, maxVersion: 1 }]
    answer(socket, first, ApiVersionsApi, 0, { errorCode: 0, apiKeys })
    socket.on('data', (request) => {
      arrivalsMs.push(performance.now())
      answer(socket, request, HeartbeatApi, 1, { errorCode: 0, throttleTimeMs })
    })
  })
  const connection = await Connection.open(address, TIMEOUTS)
  await connection.send(HeartbeatApi, {})
  await connection.send(HeartbeatApi, {}, { timeoutMs: throttleTimeMs - 100 })
  // A timer may fire a millisecond early.
  t.true(arrivalsMs[1] - arrivalsMs[0] >= throttleTimeMs - 2)
  const waiting = connection.send(HeartbeatApi, {})
  connection.close()
  await t.throwsAsync(waiting, { name: 'ConnectionError', message: /client has closed/ })
})
