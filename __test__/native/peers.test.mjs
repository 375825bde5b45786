import assert from 'node:assert/strict'
import test from 'ava'
import fc from 'fast-check'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { TopicConfig } from '#dist/config/topic-config.js'
import { reservePort } from '#dist/embed/reserve-port.js'
import { ApiVersionsApi, FetchApi, MetadataApi } from '#dist/protocol/generated/apis.js'
import { randomUuid } from '#dist/protocol/uuid.js'
import { LAYOUTS, SEED } from '../protocol/messages.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { framed } from '../support/bytes.mjs'
import { batchOf, fetchRequest, MIB, produce } from '../support/requests.mjs'
import { onLinux } from '../support/on-linux.mjs'
import { ourThreads } from '../support/threads.mjs'
import { until } from '../support/until.mjs'
import { dial, startScriptedPeer } from './peer-rig.mjs'

const NO_TAGS = Buffer.of(0)
const FETCH_RESPONSES = LAYOUTS.filter(({ api, kind }) => api === FetchApi && kind === 'Response')

async function startPair(t) {
  const [broker, remote] = [
    await startTestBroker(t),
    await startTestBroker(t, { topics: { t: {} } }),
  ]
  return { broker, remote, port: remote.server.endpoints[0].port }
}

onLinux(test.serial)('the first dial starts one thread, which ends with the broker', async (t) => {
  const pollers = () => ourThreads().filter((name) => name === 'klamm-peers').length
  const { broker, remote, port } = await startPair(t)
  t.is(pollers(), 0)
  const [peer] = [dial(broker, { port }), dial(broker, { port })]
  await until(() => remote.stats().openConnections === 2)
  t.is(pollers(), 1)
  await broker.stop()
  await until(() => pollers() + remote.stats().openConnections === 0)
  t.notThrows(() => {
    void peer.ask(MetadataApi, 12)
    peer.close()
    dial(broker, { port }).close()
  })
})

test.serial("a fetch's records stay out of JavaScript", async (t) => {
  const { broker, remote, port } = await startPair(t)
  const batch = batchOf([Buffer.alloc(1_000_000)])
  const producer = await remote.connect()
  for (let round = 0; round < 30; round++) await produce(producer, 't', batch)
  const peer = dial(broker, { port })
  const request = fetchRequest('t', 0, { partitionMaxBytes: 50 * MIB })
  const held = () => process.memoryUsage().heapUsed + process.memoryUsage().external
  const heldBefore = held()
  const { responses } = await peer.ask(FetchApi, 12, request)
  t.true(held() - heldBefore < 10 * MIB)
  t.deepEqual(Object.keys(responses[0].partitions[0].records), ['ref', 'length'])
  t.is(responses[0].partitions[0].records.length, 30 * batch.length)
})

for (const valueBytes of [100, 900_000]) {
  test(`fetched records of ${valueBytes} bytes can be appended until done returns`, async (t) => {
    const { broker, remote, port } = await startPair(t)
    const values = ['a', 'b', 'c'].map((letter) => Buffer.alloc(valueBytes, letter))
    const producer = await remote.connect()
    for (const value of values) await produce(producer, 't', batchOf([value]))
    const name = { topic: 'copy', partition: 0, topicId: randomUuid() }
    const config = TopicConfig.resolve(BrokerConfig.from({}), new Map())
    const log = await broker.server.engine.openLog(name, config)
    await log.becomeFollower(0)

    const peer = dial(broker, { port })
    let append
    const errorCode = await new Promise((resolve) => {
      const request = fetchRequest('t', 0, { partitionMaxBytes: 5 * MIB })
      peer.send(FetchApi, 12, request, ({ responses }, frame) => {
        const { records } = responses[0].partitions[0]
        append = () => log.appendReplicated(frame, records, 0, (it) => resolve(it.errorCode))
        append()
      })
    })
    t.is(errorCode, 0)
    const { records } = await log.readRecords(0, 5 * MIB)
    t.true(Buffer.concat(records.map(({ value }) => value)).equals(Buffer.concat(values)))
    // While a later response is held, whose bytes must not stand in for it.
    await new Promise((resolve) => {
      peer.send(MetadataApi, 12, {}, () => {
        append()
        const flush = () => broker.server.engine.appends.flush()
        resolve(t.throws(flush, { message: 'no such response' }))
      })
    })
  })
}

test('requests sent before a name is resolved are answered in order', async (t) => {
  const { broker, port } = await startPair(t)
  const peer = dial(broker, { host: 'localhost', port })
  const order = []
  const asked = Array.from({ length: 600 }, (_, index) => `no such topic ${index}`)
  for (const name of asked) {
    peer.send(MetadataApi, 12, { topics: [{ name }] }, ({ topics }) => order.push(topics[0].name))
  }
  t.true((await peer.ask(ApiVersionsApi, 2)).apiKeys.length > 0)
  t.deepEqual(order, asked)
})

test('a connection outlives the listeners, and a new one can still be made', async (t) => {
  const { broker, port } = await startPair(t)
  const before = dial(broker, { port })
  await before.opened
  broker.server.engine.control.stopNetwork()
  for (const peer of [before, dial(broker, { port })]) {
    t.is((await peer.ask(MetadataApi, 12, { topics: null })).topics[0].name, 't')
  }
})

test('a stopped peer closes its connections and then refuses new ones', async (t) => {
  const { broker, remote, port } = await startPair(t)
  const peer = dial(broker, { port })
  await peer.ask(MetadataApi, 12)
  await remote.stop()
  t.deepEqual(await peer.closed, { refused: false, message: 'it closed the connection' })
  const reserved = await reservePort()
  t.teardown(() => reserved.release())
  t.like(await dial(broker, reserved).closed, { refused: true })
})

test('a name that cannot be resolved is no refusal', async (t) => {
  const { refused, message } = await dial(await startTestBroker(t), { host: 'a\0b', port: 1 })
    .closed
  t.false(refused)
  t.regex(message, /^its host cannot be resolved/)
})

const half = (id) => framed(id, Buffer.alloc(200_000)).subarray(0, 100_000)
const FAULTS = [
  ['ends mid-response', (socket, id) => socket.end(half(id)), /in the middle of a response/],
  [
    'resets mid-response',
    (socket, id) => socket.write(half(id), () => socket.resetAndDestroy()),
    /reset by peer/,
  ],
  [
    'announces too much',
    (socket) => socket.write(Buffer.from('7fffffff', 'hex')),
    /2147483647 bytes is above what replica\.fetch\.response\.max\.bytes/,
  ],
  ['announces too little', (socket) => socket.write(framed(NO_TAGS)), /too short for a header/],
  [
    'answers another request',
    (socket) => socket.write(framed(Buffer.alloc(40))),
    /correlation id 0 where 1 was due/,
  ],
  [
    'cuts a Fetch response short',
    (socket, id) => socket.write(framed(id, NO_TAGS)),
    /^its Fetch response is malformed/,
  ],
  [
    'cuts another response short',
    (socket, id) => socket.write(framed(id, NO_TAGS)),
    /^its Metadata response is malformed: a field at byte 5/,
    MetadataApi,
  ],
]

for (const [fault, answer, cause, api = FetchApi] of FAULTS) {
  test(`a peer that ${fault} is closed, with the cause`, async (t) => {
    const peer = dial(await startTestBroker(t), await startScriptedPeer(t, answer))
    peer.send(api, api.maxVersion, {}, () => t.fail('it counted as an answer'))
    const { refused, message } = await peer.closed
    t.false(refused)
    t.regex(message, cause)
  })
}

/** A private API, whose messages are the bytes after a flexible header. */
const EchoApi = {
  key: 10_000,
  name: 'Echo',
  firstFlexibleVersion: 0,
  codec: {
    encodeRequest: () => {},
    decodeResponse: (reader) => reader.bytes(false),
  },
}

test('a response above the arena arrives whole, and one that nobody asked for closes', async (t) => {
  const body = Buffer.alloc(MIB, 'klamm')
  const remote = await startScriptedPeer(t, (socket, id) =>
    socket.write(Buffer.concat([framed(id, NO_TAGS, framed(body)), framed(id)])),
  )
  const peer = dial(await startTestBroker(t), remote)
  t.true(body.equals(await peer.ask(EchoApi, 0)))
  t.like(await peer.closed, { message: 'it answered without being asked' })
})

test('after close() nothing more is delivered, even from the same batch', async (t) => {
  const answers = []
  let hasEnded = false
  const remote = await startScriptedPeer(t, (socket, id) => {
    if (answers.push(framed(id, NO_TAGS, framed())) < 3) return
    socket.end(Buffer.concat(answers))
    socket.on('close', () => (hasEnded = true))
  })
  const broker = await startTestBroker(t)
  const peer = dial(broker, remote)
  const delivered = []
  void peer.closed.then(() => delivered.push('closed'))
  for (const index of [0, 1, 2]) {
    peer.send(EchoApi, 0, {}, () => {
      delivered.push(index)
      peer.close()
    })
  }
  await until(() => delivered.length > 0 && hasEnded)
  await dial(broker, remote).opened
  t.deepEqual(delivered, [0])
})

test('every Fetch response decodes as it would uncut, with references to its records', async (t) => {
  let payload
  const remote = await startScriptedPeer(t, (socket, id) => socket.write(framed(id, payload)))
  const peer = dial(await startTestBroker(t), remote)
  const failed = peer.closed.then(({ message }) => assert.fail(message))
  for (const layout of FETCH_RESPONSES) {
    const { arbitrary, version } = layout
    const property = fc.asyncProperty(arbitrary, async (message) => {
      const body = layout.encode(message)
      payload = version >= FetchApi.firstFlexibleVersion ? Buffer.concat([NO_TAGS, body]) : body
      const response = await Promise.race([peer.ask(FetchApi, version), failed])
      const frame = Buffer.concat([Buffer.alloc(4), payload])
      for (const partition of response.responses.flatMap((topic) => topic.partitions)) {
        const { ref, length } = partition.records ?? {}
        if (partition.records !== null) partition.records = frame.subarray(ref, ref + length)
      }
      assert.deepEqual(response, layout.decode(body))
    })
    const numRuns = version === FetchApi.maxVersion ? 300 : 30
    await t.notThrowsAsync(fc.assert(property, { seed: SEED, numRuns }))
  }
})
