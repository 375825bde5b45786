import test from 'ava'
import { handlerFor } from '#dist/apis/registry.js'
import { ApiVersionsApi, MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { range } from '../support/counting.mjs'
import { batchOf, produce, produceRequest } from '../support/requests.mjs'
import { until } from '../support/until.mjs'
import { dial } from './peer-rig.mjs'

const PRODUCERS = 100

// Here Metadata stands for the requests that only brokers send, so that no cluster is needed.
const metadataHandler = handlerFor(MetadataApi.key)
const handle = metadataHandler.handle.bind(metadataHandler)
metadataHandler.handle = (request, exchange, broker) => {
  exchange.prioritize()
  return handle(request, exchange, broker)
}

/** Leaves a broker's I/O thread without room, and its clients in a line of about a minute. */
async function flood(t, config) {
  const broker = await startTestBroker(t, {
    topics: { t: {} },
    config: { 'num.io.threads': 1, 'num.network.threads': 1, ...config },
    faultyDisk: true,
  })
  const clients = await Promise.all(range(PRODUCERS).map(() => broker.connect()))
  broker.setDiskFaults({ writeDelayMs: 500 })
  let answered = 0
  const batch = batchOf([Buffer.alloc(20_000)])
  const produced = clients.map((client) => produce(client, 't', batch).finally(() => answered++))
  await until(() => answered > 0)
  const finish = async () => {
    t.true(answered < PRODUCERS / 2, 'the clients are still in line')
    broker.setDiskFaults({})
    t.true((await Promise.all(produced)).every(({ error }) => error === 'NONE'))
  }
  return { broker, port: broker.server.endpoints[0].port, finish }
}

const LIMITS = {
  count: { 'queued.max.requests': 2 },
  byte: { 'queued.max.request.bytes': 50_000, 'socket.request.max.bytes': 50_000 },
  'I/O': {},
}

for (const [limit, config] of Object.entries(LIMITS)) {
  test(`another broker passes the clients that the ${limit} limit holds back`, async (t) => {
    const { port, finish } = await flood(t, config)
    const peer = dial(await startTestBroker(t), { port })
    for (const _ of range(20)) await peer.ask(MetadataApi, 12)
    await Promise.all(range(200).map(() => peer.ask(MetadataApi, 12)))
    await finish()
  })
}

test("a broker's first request passes the line even if it takes many reads", async (t) => {
  const { port, finish } = await flood(t, { 'queued.max.requests': 2 })
  const topics = range(5000).map((index) => ({ name: `no such topic ${index}`.padEnd(100) }))
  const peer = dial(await startTestBroker(t), { port })
  t.is((await peer.ask(MetadataApi, 12, { topics })).topics.length, topics.length)
  await finish()
})

test("a broker's client id passes nobody on a listener for clients", async (t) => {
  const { broker, port, finish } = await flood(t, {
    listeners: 'CLIENTS://127.0.0.1:0,BROKERS://127.0.0.1:0',
    'listener.security.protocol.map': 'CLIENTS:PLAINTEXT,BROKERS:PLAINTEXT',
    'inter.broker.listener.name': 'BROKERS',
  })
  const other = await startTestBroker(t)
  let hasPassed = false
  const claim = dial(other, { port })
    .ask(ApiVersionsApi, 2)
    .finally(() => (hasPassed = true))
  const witness = dial(other, broker.server.endpoints[1])
  for (const _ of range(20)) await witness.ask(MetadataApi, 12)
  t.false(hasPassed)
  await Promise.all([finish(), claim])
})

test('a Produce waits in line whoever sends it, as does a connection left unmarked', async (t) => {
  const { broker, port, finish } = await flood(t, {})
  const other = await startTestBroker(t)
  const [marked, unmarked, witness] = range(3).map(() => dial(other, { port }))
  await Promise.all([marked.ask(MetadataApi, 12), unmarked.ask(ApiVersionsApi, 2)])
  let passed = 0
  const waiting = [
    marked.ask(ProduceApi, 9, produceRequest('t', batchOf(['last']))),
    unmarked.ask(ApiVersionsApi, 2),
  ].map((answer) => answer.finally(() => passed++))
  for (const _ of range(20)) await witness.ask(MetadataApi, 12)
  t.is(passed, 0)
  t.true(broker.stats().outstandingJobs <= 4)
  await finish()
  const [{ responses }] = await Promise.all(waiting)
  t.is(responses[0].partitionResponses[0].baseOffset, PRODUCERS)
})

test('clients at max.connections do not keep brokers out of a listener of their own', async (t) => {
  const config = {
    'max.connections': 1,
    listeners: 'CLIENTS://127.0.0.1:0,BROKERS://127.0.0.1:0',
    'listener.security.protocol.map': 'CLIENTS:PLAINTEXT,BROKERS:PLAINTEXT',
    'inter.broker.listener.name': 'BROKERS',
  }
  const broker = await startTestBroker(t, { config })
  await (await broker.connect()).send(ApiVersionsApi, 2)
  await broker.connect()
  await dial(await startTestBroker(t), broker.server.endpoints[1]).ask(MetadataApi, 12)
  t.is(broker.stats().openConnections, 2)
})
