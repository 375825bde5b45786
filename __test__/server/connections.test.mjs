import test from 'ava'
import { FetchApi, MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { encodeFrame } from '../support/client.mjs'
import {
  batchOf,
  fetch,
  fetchRequest,
  produce,
  produceRequest,
  readAll,
  valuesOf,
} from '../support/requests.mjs'
import { onLinux } from '../support/on-linux.mjs'
import { ourThreads } from '../support/threads.mjs'
import { until, untilEqual } from '../support/until.mjs'

const HOUR_MS = 3_600_000
const topics = { t: {}, other: {} }
const metadata = (client) => client.send(MetadataApi, 12, { topics: [] })

test('a waiting fetch holds back what was sent behind it, and answers keep their order', async (t) => {
  const broker = await startTestBroker(t, { topics })
  const [client, observer] = [await broker.connect(), await broker.connect()]
  const fetched = fetch(client, 't', 0, { maxWaitMs: HOUR_MS })
  client.sendOnly(ProduceApi, 9, produceRequest('other', batchOf(['unanswered']), { acks: 0 }))
  const last = metadata(client)
  await until(() => broker.stats().requestsInProgress === 1)
  t.deepEqual(await readAll(observer, 'other'), [])
  await produce(observer, 't', batchOf(['wake']))
  t.deepEqual(valuesOf(await fetched), ['wake'])
  await last
  t.deepEqual(await readAll(observer, 'other'), ['unanswered'])
})

test('a client that sends and closes at once loses no record', async (t) => {
  const broker = await startTestBroker(t, { topics })
  const client = await broker.connect()
  const values = Array.from({ length: 2000 }, (_, index) => String(index))
  const frames = values.map((value) =>
    encodeFrame(ProduceApi, 9, produceRequest('t', batchOf([value]), { acks: 0 })),
  )
  client.socket.end(Buffer.concat(frames))
  await client.closed
  t.deepEqual(await readAll(await broker.connect(), 't'), values)
})

test('a client that closes only its sending side still gets its answer', async (t) => {
  const broker = await startTestBroker(t, { topics })
  const client = await broker.connect()
  const answer = produce(client, 't', batchOf(['a']))
  client.socket.end()
  t.is((await answer).error, 'NONE')
})

for (const leave of ['destroy', 'resetAndDestroy']) {
  test(`a parked fetch ends with its connection (${leave}), and no later one gets its answer`, async (t) => {
    const broker = await startTestBroker(t, { topics, config: { 'num.network.threads': 1 } })
    const first = await broker.connect()
    first.sendOnly(FetchApi, 12, fetchRequest('t', 0, { maxWaitMs: HOUR_MS }))
    await until(() => broker.stats().requestsInProgress === 1)
    first.socket[leave]()
    await until(() => broker.stats().requestsInProgress + broker.stats().openConnections === 0)
    const second = await broker.connect()
    t.is((await produce(second, 't', batchOf(['a']))).error, 'NONE')
    t.deepEqual(await readAll(second, 't'), ['a'])
  })
}

test('an answer that is ready only after its connection has gone reaches no later one', async (t) => {
  const broker = await startTestBroker(t, {
    topics: { ...topics, durable: { partitions: 2, config: { 'flush.messages': '1' } } },
    config: { 'num.network.threads': 1 },
  })
  const first = await broker.connect()
  const endSyncs = await Promise.all(
    [0, 1].map((partition) => {
      const { log } = broker.server.parts.replicas.leader('durable', partition, -1)
      const sync = log.sync.bind(log)
      first.sendOnly(ProduceApi, 9, produceRequest('durable', batchOf(['late']), { partition }))
      return new Promise((resolve) => (log.sync = (done) => resolve(() => sync(done))))
    }),
  )
  // The broker lets go of a connection that awaits answers only when it cannot write one.
  first.socket.resetAndDestroy()
  await first.closed
  endSyncs[0]()
  await until(() => broker.stats().openConnections === 0)

  const second = await broker.connect()
  await metadata(second)
  const fetched = fetch(second, 't', 0, { maxWaitMs: HOUR_MS })
  await until(() => broker.stats().requestsInProgress === 2)
  endSyncs[1]()
  await until(() => broker.stats().requestsInProgress === 1)
  await produce(await broker.connect(), 't', batchOf(['own']))
  t.deepEqual(valuesOf(await fetched), ['own'])
})

test('a request behind a parked fetch does not keep a closed connection alive', async (t) => {
  const broker = await startTestBroker(t, { topics })
  const client = await broker.connect()
  client.sendOnly(FetchApi, 12, fetchRequest('t', 0, { maxWaitMs: HOUR_MS }))
  client.sendOnly(MetadataApi, 12, { topics: [] })
  await until(() => broker.stats().requestsInProgress === 1)
  await client.close()
  await untilEqual(t, () => broker.stats().openConnections, 0)
})

test('an idle connection is closed, and one that waits for the broker is not', async (t) => {
  const broker = await startTestBroker(t, { topics })
  const [idle, waiting] = [await broker.connect(), await broker.connect()]
  await metadata(idle)
  const fetched = fetch(waiting, 't', 0, { maxWaitMs: 500 * HOUR_MS })
  await until(() => broker.stats().requestsInProgress === 1)
  await until(() => {
    broker.server.advanceTimers(60_000)
    return idle.socket.destroyed
  })
  await produce(await broker.connect(), 't', batchOf(['a']))
  t.deepEqual(valuesOf(await fetched), ['a'])
})

test('a request that stops arriving is given up, with its memory', async (t) => {
  const broker = await startTestBroker(t, { config: { 'connections.max.idle.ms': 1000 * HOUR_MS } })
  const client = await broker.connect()
  client.socket.write(Buffer.concat([Buffer.from('05000000', 'hex'), Buffer.alloc(200_000)]))
  await until(() => broker.stats().heldRequestBytes === 512 * 1024)
  await until(() => {
    broker.server.advanceTimers(10_000)
    return broker.logs.some(({ cause }) => /receive\.timeout\.ms/.test(cause))
  })
  await client.closed
  t.is(broker.stats().heldRequestBytes, 0)
})

onLinux(test.serial)('threads are named for their job, and end with the broker', async (t) => {
  const config = { 'num.network.threads': 2, 'num.io.threads': 3 }
  const broker = await startTestBroker(t, { config })
  const names = [
    'accept-0',
    'clean-0',
    'flush-0',
    'flush-1',
    'io-0',
    'io-1',
    'io-2',
    'net-0-0',
    'net-0-1',
  ]
  await until(() => ourThreads().length === names.length)
  t.deepEqual(
    ourThreads().toSorted(),
    names.map((name) => `klamm-${name}`),
  )
  await broker.stop()
  await until(() => ourThreads().length === 0)
})
