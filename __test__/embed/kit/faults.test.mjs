import test from 'ava'
import { ErrorCode } from '#dist/protocol/errors.js'
import { MetadataApi } from '#dist/protocol/generated/apis.js'
import { metadataOf, produceOne } from '../../support/ask.mjs'
import { addressOfLeader } from '../../support/embedded-cluster.mjs'
import { batchOf, produce } from '../../support/requests.mjs'
import { transactionalProducer } from '../../support/transactions.mjs'
import {
  clientOf,
  config,
  PATIENT,
  producerOf,
  recordsOf,
  startEmbeddedBroker,
  startEmbeddedCluster,
  timeoutOf,
  valuesOf,
} from './rig.mjs'

const DAY_MS = 86_400_000
const topics = { orders: {} }
const QUICK_FAILOVER = { ...config, 'broker.session.timeout.ms': 1500 }

test.serial('a killed broker comes back on all its ports, with its records', async (t) => {
  const kafka = await startEmbeddedBroker(t, {
    topics,
    config: { listeners: 'PLAINTEXT://127.0.0.1:0', 'klamm.http.listener': '127.0.0.1:0' },
  })
  const [address] = kafka.bootstrapServers
  await produceOne(address, 'orders', 'a')
  await kafka.kill()
  await t.throwsAsync(metadataOf(address), { code: 'ECONNREFUSED' })
  await t.throwsAsync(kafka.read('orders'), { message: 'No broker is running.' })
  await kafka.restart()
  await produceOne(address, 'orders', 'b')
  t.deepEqual(valuesOf(await kafka.read('orders')), ['a', 'b'])
  await kafka.reset()
  t.like(await produceOne(address, 'orders', 'in its third life'), { baseOffset: 0 })
  t.is(await (await fetch(`http://${kafka.httpAddress}/readyz`)).text(), 'ready\n')
})

test.serial(
  'a paused broker answers once it is resumed, and can be killed or stopped',
  async (t) => {
    const kafka = await startEmbeddedBroker(t, { topics })
    const client = await clientOf(t, kafka.bootstrapServers[0])
    await kafka.write('orders', recordsOf('expires'))
    await kafka.pause()
    let isAnswered = false
    const answer = client.send(MetadataApi, 12, { topics: null }).finally(() => (isAnswered = true))
    await t.throwsAsync(kafka.metrics(), { message: /paused/ })
    t.regex(await timeoutOf((options) => kafka.read('orders', options)), /No broker is serving/)
    t.false(isAnswered)
    await t.throwsAsync(kafka.failNext({ api: 'Unknown', error: 'UNKNOWN' }), { message: /paused/ })
    await kafka.advanceClock(8 * DAY_MS)
    await kafka.resume()
    t.deepEqual(await kafka.read('orders'), [])
    t.like(await answer, { topics: [{ name: 'orders' }] })
    await Promise.all([kafka.pause(), kafka.kill(), kafka.restart(), kafka.pause()])
    await t.notThrowsAsync(kafka.stop())
  },
)

test.serial('clients recover from dropped connections and from a failed request', async (t) => {
  const kafka = await startEmbeddedBroker(t, { topics })
  const producer = await producerOf(t, kafka)
  const send = (value) => producer.send({ topic: 'orders', messages: [{ value }] })
  const client = await clientOf(t, kafka.bootstrapServers[0])
  await produce(client, 'orders', batchOf(['a']))
  await kafka.dropConnections()
  await client.closed

  const retried = await kafka.failNext({
    api: 'Produce',
    error: 'NOT_LEADER_OR_FOLLOWER',
    times: 2,
  })
  await kafka.write('orders', recordsOf('b'))
  t.is(retried.remaining, 2)
  await send('c')
  t.is(retried.remaining, 0)
  await kafka.failNext({
    api: 'Produce',
    topic: 'orders',
    clientId: 'producer',
    error: 'MESSAGE_TOO_LARGE',
  })
  await t.throwsAsync(send('refused'), { message: /larger than the max message size/ })
  t.deepEqual(valuesOf(await kafka.read('orders')), ['a', 'b', 'c'])
})

for (const [kind, start] of [
  ['a broker', startEmbeddedBroker],
  ['a cluster', (t, options) => startEmbeddedCluster(t, { brokers: 2, ...options })],
]) {
  test.serial(`the clock of ${kind} ends retention, and stays ahead after a restart`, async (t) => {
    const kafka = await start(t, { config, topics })
    await kafka.write('orders', recordsOf('old'))
    await kafka.advanceClock(6 * DAY_MS)
    await (kafka.broker?.(1) ?? kafka).restart()
    t.deepEqual(valuesOf(await kafka.read('orders')), ['old'])
    await kafka.advanceClock(2 * DAY_MS)
    t.deepEqual(await kafka.read('orders'), [])
  })
}

test.serial('records expire on a broker that was down while the clock advanced', async (t) => {
  const cluster = await startEmbeddedCluster(t, {
    brokers: 2,
    topics: { orders: { replicationFactor: 1 } },
  })
  await cluster.write('orders', recordsOf('old'))
  const holder = cluster.broker(await cluster.leaderOf('orders', 0))
  await holder.stop()
  await cluster.advanceClock(8 * DAY_MS)
  await holder.restart()
  t.deepEqual(await cluster.read('orders'), [])
})

test.serial('the clock aborts a transaction that has timed out', async (t) => {
  const kafka = await startEmbeddedBroker(t, { config, topics })
  const producer = await transactionalProducer(
    await clientOf(t, kafka.bootstrapServers[0]),
    'app',
    { timeoutMs: 600_000 },
  )
  await producer.send('orders', ['never committed'])
  await kafka.write('orders', recordsOf('behind it'))
  t.deepEqual(await kafka.read('orders'), [])
  await kafka.advanceClock(600_001)
  t.deepEqual(valuesOf(await kafka.read('orders', { count: 1, ...PATIENT })), ['behind it'])
})

test.serial('a leader moves to a chosen broker or the next, and a fault counts once', async (t) => {
  const cluster = await startEmbeddedCluster(t, {
    topics: { ...topics, lone: { replicationFactor: 1 } },
  })
  const first = await cluster.leaderOf('orders', 0)
  const leaders = [first]
  for (const value of ['a', 'b']) {
    await cluster.write('orders', recordsOf(value))
    leaders.push(await cluster.moveLeader('orders', 0))
  }
  t.deepEqual(leaders.toSorted(), [1, 2, 3])
  const refusal = { errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER }
  t.like(await produceOne(cluster.bootstrapServers[first - 1], 'orders'), refusal)
  t.is(await cluster.moveLeader('orders', 0, first), first)

  await cluster.failNext({ api: 'Produce', error: 'NOT_ENOUGH_REPLICAS' })
  const write = async (value) =>
    (await produceOne(await addressOfLeader(cluster, 'orders'), 'orders', value)).errorCode
  t.is(await write('refused'), ErrorCode.NOT_ENOUGH_REPLICAS)
  await cluster.moveLeader('orders', 0)
  t.is(await write('c'), ErrorCode.NONE)
  t.deepEqual(valuesOf(await cluster.read('orders')), ['a', 'b', 'c'])

  await t.throwsAsync(cluster.moveLeader('lone', 0), { message: /^No other broker can lead/ })
  await t.throwsAsync(cluster.moveLeader('orders', 0, 4), { message: /brokerId must be/ })
  await cluster.broker(first).stop()
  await t.throwsAsync(cluster.moveLeader('orders', 0, first), { message: /cannot lead .* in-sync/ })
})

for (const [fault, undo] of [
  ['pause', 'resume'],
  ['isolate', 'rejoin'],
]) {
  test.serial(
    `after ${fault}() a leader and controller is replaced, and ${undo}() brings it back`,
    async (t) => {
      const cluster = await startEmbeddedCluster(t, { config: QUICK_FAILOVER, topics })
      const { controllerId: id } = await metadataOf(cluster.bootstrapServers[0])
      await cluster.moveLeader('orders', 0, id)
      await cluster.write('orders', recordsOf('before'))
      await cluster.broker(id)[fault]()
      const doomed = produceOne(cluster.bootstrapServers[id - 1], 'orders', 'never acknowledged')
      t.not(await cluster.leaderOf('orders', 0), id)
      t.not((await metadataOf(await addressOfLeader(cluster, 'orders'))).controllerId, id)
      await cluster.write('orders', recordsOf('meanwhile'))

      await cluster.broker(id)[undo]()
      t.not((await doomed).errorCode, ErrorCode.NONE)
      await cluster.moveLeader('orders', 0, id)
      t.deepEqual(valuesOf(await cluster.read('orders')), ['before', 'meanwhile'])
      await cluster.broker(id)[fault]()
      await t.notThrowsAsync(cluster.stop())
    },
  )
}
