import { join } from 'node:path'

import test from 'ava'

import { reservePort } from '#dist/embed/reserve-port.js'
import { CreateTopicsApi, InitProducerIdApi } from '#dist/protocol/generated/apis.js'
import { StoreError } from '#dist/native/metadata-store.js'

import { creation, topic } from '../controller/fixtures.mjs'
import { metadataOf } from '../support/ask.mjs'
import { TestBroker } from '../support/broker.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

const ORDERS = { orders: { partitions: 3, replicationFactor: 3 } }
/** So that only a refused redial can explain a fencing. */
const PATIENT = { 'broker.session.timeout.ms': 600_000, 'broker.heartbeat.interval.ms': 100_000 }

const isFenced = (cluster, id) => cluster.image.brokers.get(id).fenced
const unavailable = () => Promise.reject(new StoreError('unavailable', 'the connection is lost'))

/** Kills the broker and leaves its session open, as ZooKeeper does for a while. */
async function killLeavingSession(broker) {
  const session = broker.server.store
  session.close = () => Promise.resolve()
  await broker.kill()
}

/** A broker that is no part of the test's cluster yet. */
function stranger(t, openSession, config, options) {
  const broker = new TestBroker(join(scratchFolder(t), 'data'), { openSession, config, ...options })
  t.teardown(() => broker.kill())
  return broker
}

for (const [id, role] of [
  [1, 'the controller'],
  [2, 'a broker'],
]) {
  test(`when ${role} is killed, the refused redial alone moves its leaders`, async (t) => {
    const cluster = await startTestCluster(t, { topics: ORDERS, config: PATIENT })
    await killLeavingSession(cluster.broker(id))
    await until(() => isFenced(cluster, id))
    const { brokers, controllerId, topics } = await metadataOf(cluster.broker(3).address)
    const others = [1, 2, 3].filter((other) => other !== id)
    t.deepEqual(brokers.map(({ nodeId }) => nodeId).toSorted(), others)
    t.true(others.includes(controllerId))
    t.true(topics[0].partitions.every(({ leaderId }) => others.includes(leaderId)))
  })

  test(`when ${role} is wedged, the others go on without it`, async (t) => {
    const config = { 'broker.session.timeout.ms': 1500 }
    const cluster = await startTestCluster(t, { topics: ORDERS, config })
    const { loop, clock } = cluster.broker(id).server
    const { metadata } = cluster.broker(3).server
    loop.stop()
    clock.stop()
    await until(() => metadata.image.brokers.get(id).fenced)
    t.not(metadata.image.controllerId, id)
    // What it has begun since cannot end without its loop.
    cluster.broker(id).server.fail(new Error('wedged'))
  })

  test(`${role} stops only after its leaders have moved, and returns clean`, async (t) => {
    const cluster = await startTestCluster(t, { topics: ORDERS, config: PATIENT })
    const broker = cluster.broker(id)
    const { epoch } = cluster.image.brokers.get(id)
    await broker.stop()
    const { partitions } = broker.server.metadata.image.topicByName('orders')
    t.true(partitions.every(({ leader }) => leader > 0 && leader !== id))
    await broker.start()
    t.is(broker.server.previousBrokerEpoch, epoch)
    t.true(broker.server.metadata.image.brokers.get(id).epoch > epoch)
  })
}

test('any broker forwards an admin request, also while the controller dies', async (t) => {
  const cluster = await startTestCluster(t)
  const client = await cluster.broker(3).connect()
  const create = async (name) =>
    (await client.send(CreateTopicsApi, 7, creation(topic(name)))).topics[0].errorCode
  t.is(await create('before'), 0)
  const killed = cluster.broker(1).kill()
  t.is(await create('during'), 0)
  await killed
  t.truthy(cluster.broker(3).server.metadata.image.topicByName('during'))
})

test('producers get distinct ids from every broker, also while the store is down', async (t) => {
  const cluster = await startTestCluster(t)
  cluster.broker(1).server.store.append = unavailable
  const ids = new Set()
  for (const broker of cluster.brokers) {
    const client = await broker.connect()
    const answer = await client.send(InitProducerIdApi, 4, { transactionalId: null })
    t.is(answer.errorCode, 0)
    ids.add(answer.producerId)
  }
  t.is(ids.size, 3)
})

test('a second broker with a live id is refused, and the first is not disturbed', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 2 })
  const before = cluster.image.brokers.get(2)
  const twin = stranger(t, () => cluster.store.connect(), { 'node.id': 2 })
  await t.throwsAsync(twin.start(), { name: 'StartError', message: /id 2.*node\.id/ })
  t.deepEqual(cluster.image.brokers.get(2), before)
})

test('a start that fails before it registers keeps the proof of a clean stop', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 2 })
  const broker = cluster.broker(2)
  const { epoch } = cluster.image.brokers.get(2)
  await broker.stop()
  const squatter = cluster.store.connect()
  await squatter.registerBroker(2, [])
  await t.throwsAsync(broker.start(), { name: 'StartError' })
  await squatter.close()
  await broker.start()
  t.is(broker.server.previousBrokerEpoch, epoch)
})

test('a signal ends a start that waits, and frees the folder and the id', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 1 })
  const { store } = cluster.broker(1).server
  store.append = unavailable
  const abort = new AbortController()
  const open = () => cluster.store.connect()
  const waiting = stranger(t, open, { 'node.id': 2 }, { signal: abort.signal })
  const start = waiting.start()
  await until(() => waiting.logs.some(({ msg }) => msg === 'Waiting to join the cluster'))
  abort.abort('enough')
  t.is(await start.catch((reason) => reason), 'enough')

  delete store.append
  const next = stranger(t, open, { 'node.id': 2, 'log.dirs': waiting.dataDir })
  await t.notThrowsAsync(next.start())
})

test('a start that is ended while it waits to be unfenced counts as a clean stop', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 1 })
  const nobody = await reservePort()
  t.teardown(() => nobody.release())
  const abort = new AbortController()
  const open = () => cluster.store.connect()
  const config = { 'node.id': 2, 'advertised.listeners': `PLAINTEXT://127.0.0.1:${nobody.port}` }
  const waiting = stranger(t, open, config, { signal: abort.signal })
  const start = waiting.start()
  await until(() => waiting.logs.some(({ cause }) => /cannot connect to broker 2/.test(cause)))
  abort.abort()
  await t.throwsAsync(start, { any: true, is: abort.signal.reason })

  const { epoch } = cluster.image.brokers.get(2)
  const next = stranger(t, open, { 'node.id': 2, 'log.dirs': waiting.dataDir })
  await next.start()
  t.is(next.server.previousBrokerEpoch, epoch)
})

test('a broker whose session has been closed stops itself', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 2 })
  const { server } = cluster.broker(2)
  await server.store.close()
  await cluster.broker(1).stop()
  t.is((await server.failure).code, 'closed')
})

test('brokers may race to create the same initial topics', async (t) => {
  const cluster = await startTestCluster(t)
  await Promise.all(cluster.brokers.map(({ server }) => server.createTopics(ORDERS)))
  t.truthy(cluster.image.topicByName('orders'))
})

test('a store that never answers delays a stop, and leaves it clean', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 1 })
  const broker = cluster.broker(1)
  const { store, metadata } = broker.server
  const { epoch } = cluster.image.brokers.get(1)
  const close = store.close.bind(store)
  const waiting = []
  store.read = store.append = () => new Promise((_, reject) => waiting.push(reject))
  store.close = () => {
    for (const reject of waiting) reject(new StoreError('closed', 'the session has ended'))
    return close()
  }
  metadata.refresh()
  broker.server.createTopics({ late: {} }).catch(() => {})
  await until(() => waiting.length >= 2)
  await broker.server.stop({ controlled: false })
  await broker.stop()
  await broker.start()
  t.is(broker.server.previousBrokerEpoch, epoch)
})
