import test from 'ava'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { errorName } from '#dist/protocol/errors.js'
import * as apis from '#dist/protocol/generated/apis.js'
import { BROKER, resource, TOPIC } from '../controller/admin-fixtures.mjs'
import { creation, topic } from '../controller/fixtures.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { ConnectionClosedError, encodeFrame } from '../support/client.mjs'
import { times } from '../support/counting.mjs'
import { onLinux } from '../support/on-linux.mjs'
import { logInPlain } from '../support/plain-login.mjs'
import { batchOf, fetchRequest, MIB, produce } from '../support/requests.mjs'
import { until, untilEqual } from '../support/until.mjs'
import { bareSocket, dribble, neverRead, sizePrefix } from '../support/unruly-clients.mjs'

const FEW_THREADS = { 'num.network.threads': 1, 'num.io.threads': 1 }
const TWO_LISTENERS = {
  listeners: 'CLIENTS://127.0.0.1:0,BROKERS://127.0.0.1:0',
  'listener.security.protocol.map': 'CLIENTS:PLAINTEXT,BROKERS:PLAINTEXT',
  'inter.broker.listener.name': 'BROKERS',
}

const start = (t, config, topics = { t: {} }) =>
  startTestBroker(t, { topics, config: { ...FEW_THREADS, ...config } })
const greet = (client) => client.send(apis.ApiVersionsApi, 2).then(() => client)
const linesNaming = ({ logs }, setting) => logs.filter(({ cause }) => cause?.includes(setting))
const logged = (broker, setting) => until(() => linesNaming(broker, setting)[0])

/** Moves the clock until a line names the setting. */
const outwait = (broker, setting) =>
  until(() => {
    broker.server.advanceTimers(1000)
    return linesNaming(broker, setting)[0]
  }, 20)

const COUNTS = {
  'max.connections and': { 'max.connections': 2 },
  "listener's max.connections": { 'listener.name.clients.max.connections': 2 },
  'max.connections.per.ip allows': { 'max.connections.per.ip': 2 },
  'max.connections.per.ip.overrides': {
    'max.connections.per.ip': 0,
    'max.connections.per.ip.overrides': '[::1]:9, localhost:2',
  },
}

for (const [words, config] of Object.entries(COUNTS)) {
  test(`beyond ${Object.keys(config).at(-1)} a client is refused, and a broker is not`, async (t) => {
    const broker = await start(t, { ...TWO_LISTENERS, ...config })
    const [first] = await times(2, () => broker.connect().then(greet))
    await t.throwsAsync(broker.connect().then(greet), { instanceOf: ConnectionClosedError })
    t.like(await logged(broker, words), { msg: 'Closed a connection', listener: 'CLIENTS' })
    const peer = await broker.connect(`127.0.0.1:${broker.server.endpoints[1].port}`).then(greet)
    await Promise.all([first.close(), peer.close()])
    await until(() => broker.stats().openConnections === 1)
    await greet(await broker.connect())
  })
}

onLinux(test)('one address at its limit leaves room for another', async (t) => {
  const broker = await start(t, { 'max.connections.per.ip': 1 })
  await times(3, () => bareSocket(t, broker.address, { localAddress: '127.0.0.2' }))
  t.regex((await logged(broker, 'max.connections.per.ip')).peer, /^127\.0\.0\.2:/)
  await greet(await broker.connect())
})

test('limits by address that nobody could meet, or that cannot be read, stop the start', (t) => {
  t.throws(() => BrokerConfig.from({ 'max.connections.per.ip': '0' }), { message: /nobody could/ })
  const overriding = (text) => BrokerConfig.from({ 'max.connections.per.ip.overrides': text })
  t.throws(() => overriding('localhost'), { message: /host:count/ })
  t.deepEqual(overriding('::1:5').get('max.connections.per.ip.overrides'), [
    { host: '::1', maxConnections: 5 },
  ])
})

test('beyond max.connection.creation.rate clients wait, and are served in the end', async (t) => {
  const broker = await start(t, { 'max.connection.creation.rate': 2 })
  let served = 0
  const all = times(10, () =>
    broker
      .connect()
      .then(greet)
      .then(() => served++),
  )
  await logged(broker, 'max.connection.creation.rate')
  t.true(served < 10)
  await until(() => {
    broker.server.advanceTimers(1000)
    return served === 10
  })
  await all
})

test('a flood of refusals is counted in the log, and hides no other line', async (t) => {
  const broker = await start(t)
  const send = async (bytes) => {
    const { socket, closed } = await bareSocket(t, broker.address)
    socket.resume().write(bytes)
    await closed
  }
  await times(60, (at) => send(sizePrefix(2 ** 30 + at)))
  await send(sizePrefix(1))
  await logged(broker, 'too short')
  const lines = () => linesNaming(broker, 'socket.request.max.bytes')
  t.is(lines().length, 20)
  broker.server.advanceTimers(10_000)
  t.is((await until(() => lines()[20])).times, 40)
})

test('a request that comes byte by byte runs out of time', async (t) => {
  const broker = await start(t, { 'klamm.request.receive.timeout.ms': 5000 })
  const { closed } = await dribble(t, broker.address, 1000, Buffer.alloc(20))
  await outwait(broker, 'klamm.request.receive.timeout.ms (5000)')
  await closed
  await untilEqual(t, () => broker.stats().heldRequestBytes, 0)
})

const SASL = {
  listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
  'inter.broker.listener.name': 'SASL_PLAINTEXT',
  'sasl.enabled.mechanisms': 'PLAIN',
  'listener.name.sasl_plaintext.plain.sasl.jaas.config':
    'org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="secret";',
}

const logIn = (client) => logInPlain(client, 'ann', 'secret')

test('only a login lifts the limits on time and on the size of a request', async (t) => {
  const broker = await start(t, { ...SASL, 'sasl.server.max.receive.size': 1000 })
  const [member, chatty, large] = await times(3, () => broker.connect())
  await logIn(member)
  large.socket.write(sizePrefix(1001))
  await Promise.all([large.closed, logged(broker, 'sasl.server.max.receive.size (1000)')])
  await greet(chatty)
  await Promise.all([chatty.closed, outwait(broker, 'klamm.connection.setup.timeout.ms')])
  t.is((await produce(member, 't', batchOf([Buffer.alloc(5000)]))).error, 'NONE')
})

test("a listener's own limit on the size of a login wins over the broker's", async (t) => {
  const broker = await start(t, {
    ...SASL,
    'sasl.server.max.receive.size': 5,
    'listener.name.sasl_plaintext.sasl.server.max.receive.size': 1000,
  })
  const member = await logIn(await broker.connect())
  t.is((await produce(member, 't', batchOf([Buffer.alloc(1)]))).error, 'NONE')
})

const HOARD_BYTES = 1_000_000
const HOARDERS = {
  'dribbles a large request': (t, address) =>
    dribble(t, address, HOARD_BYTES, Buffer.alloc(600_000)),
  'leaves a large request behind a parked fetch': (t, address) => {
    const parked = encodeFrame(apis.FetchApi, 12, fetchRequest('empty', 0, { maxWaitMs: 2 ** 30 }))
    return neverRead(
      t,
      address,
      Buffer.concat([parked, sizePrefix(HOARD_BYTES), Buffer.alloc(HOARD_BYTES)]),
    )
  },
}

for (const [conduct, hoard] of Object.entries(HOARDERS)) {
  test(`a client that ${conduct} loses its bytes to one that waits`, async (t) => {
    const config = { 'queued.max.request.bytes': MIB, 'socket.request.max.bytes': MIB }
    const broker = await start(t, config, { t: {}, empty: {} })
    // The second takes the one overdraft.
    for (const held of [HOARD_BYTES, 2 * HOARD_BYTES]) {
      await hoard(t, broker.address)
      await until(() => broker.stats().heldRequestBytes === held)
    }
    const answer = produce(await broker.connect(), 't', batchOf([Buffer.alloc(500_000)]))
    t.is((await answer).error, 'NONE')
    t.regex((await logged(broker, 'queued.max.request.bytes')).cause, /too slowly/)
  })
}

test('unread answers close the slowest readers, and one of any size is still sent', async (t) => {
  const broker = await start(t, { 'klamm.unsent.max.response.bytes': MIB })
  // Each name comes back in the answer, which is far above what a socket's buffers take.
  const topics = Array.from({ length: 500 }, (_, at) => ({ name: String(at).padEnd(8000) }))
  const request = { topics, allowAutoTopicCreation: false }
  const frame = encodeFrame(apis.MetadataApi, 12, request)
  await times(3, () => neverRead(t, broker.address, frame))
  await until(() => linesNaming(broker, 'klamm.unsent.max.response.bytes').length === 2)
  const client = await broker.connect()
  t.is((await client.send(apis.MetadataApi, 12, request)).topics.length, topics.length)
})

test('a request with more than klamm.request.max.elements closes its connection', async (t) => {
  const broker = await start(t, { 'klamm.request.max.elements': 50_000 })
  const client = await broker.connect()
  const ask = (length) =>
    client.send(apis.ListTransactionsApi, 0, { producerIdFilters: Array(length).fill(1n) })
  await ask(50_000)
  await t.throwsAsync(ask(50_001), { instanceOf: ConnectionClosedError })
  await logged(broker, 'klamm.request.max.elements')
})

test('a full cluster takes no partition but those of its coordinators', async (t) => {
  const config = { 'klamm.cluster.max.partitions': 2, 'offsets.topic.num.partitions': 1 }
  const broker = await start(t, config)
  const client = await broker.connect()
  const { topics } = await client.send(apis.CreateTopicsApi, 7, creation(topic('a'), topic('b')))
  t.deepEqual(
    topics.map(({ errorCode }) => errorName(errorCode)),
    ['NONE', 'POLICY_VIOLATION'],
  )
  const growth = { topics: [{ name: 't', count: 2, assignments: null }] }
  const { results } = await client.send(apis.CreatePartitionsApi, 3, growth)
  t.is(errorName(results[0].errorCode), 'POLICY_VIOLATION')
  t.is(linesNaming(broker, 'klamm.cluster.max.partitions').length, 2)
  const found = () => client.send(apis.FindCoordinatorApi, 3, { key: 'g', keyType: 0 })
  await until(async () => (await found()).errorCode === 0)
})

test('the controller logs the limits that requests meet, and counts most of a flood', async (t) => {
  const broker = await start(t, { 'klamm.cluster.max.partitions': 1 })
  const client = await broker.connect()
  await times(100, () => client.send(apis.CreateTopicsApi, 7, creation(topic('a'))))
  const lines = () => linesNaming(broker, 'klamm.cluster.max.partitions')
  broker.server.advanceTimers(10_000)
  await until(() => lines().reduce((sum, line) => sum + (line.times ?? 1), 0) === 100)
  t.true(lines().length < 100)
  const topicNames = Array.from({ length: 10_001 }, (_, at) => `t${at}`)
  await client.send(apis.DeleteTopicsApi, 5, { topicNames })
  t.like(await logged(broker, 'at most 10000 topics'), { operation: 'deleteTopics' })
})

test('max.decompressed.message.bytes limits each record of a compressed batch', async (t) => {
  const broker = await start(t, { 'max.decompressed.message.bytes': 1000 })
  const client = await broker.connect()
  const write = async (sizes, compression) => {
    const values = sizes.map((size) => Buffer.alloc(size))
    return (await produce(client, 't', batchOf(values, { compression }))).error
  }
  t.is(await write([900, 900], 'gzip'), 'NONE')
  t.is(await write([1, 1000], 'gzip'), 'INVALID_RECORD')
  t.is(await write([1000], 'none'), 'NONE')
  t.like(await logged(broker, 'max.decompressed.message.bytes'), { topic: 't', partition: 0 })
})

test('klamm.batch.max.decompressed.bytes limits what a batch decompresses to', async (t) => {
  const setting = 'klamm.batch.max.decompressed.bytes'
  const broker = await start(t, { [setting]: 100_000 })
  const client = await broker.connect()
  const write = async (count, compression) => {
    const values = Array.from({ length: count }, () => Buffer.alloc(1000))
    return (await produce(client, 't', batchOf(values, { compression }))).error
  }
  t.is(await write(90, 'gzip'), 'NONE')
  t.is(await write(110, 'gzip'), 'INVALID_RECORD')
  t.is(await write(110, 'none'), 'NONE')
  t.like(await logged(broker, setting), { topic: 't', partition: 0 })
})

/** Writes once as each of `count` producers, and gives the ids that the topic then remembers. */
async function rememberedOf(client, name, count) {
  await times(count, (at) => {
    const producer = { producerId: BigInt(at), producerEpoch: 0, baseSequence: 0 }
    return produce(client, name, batchOf(['a'], producer))
  })
  const asked = { topics: [{ name, partitionIndexes: [0] }] }
  const { topics } = await client.send(apis.DescribeProducersApi, 0, asked)
  return topics[0].partitions[0].activeProducers.map(({ producerId }) => Number(producerId))
}

test('a partition remembers the latest of its producers, up to the limit', async (t) => {
  const broker = await start(t, { 'klamm.partition.max.producers': 100 })
  const ids = await rememberedOf(await broker.connect(), 't', 250)
  t.true(ids.length >= 90 && ids.length <= 100, `${ids.length} are remembered`)
  t.is(Math.min(...ids), 250 - ids.length)
  t.like(await outwait(broker, 'klamm.partition.max.producers'), { count: 250 - ids.length })
  t.deepEqual(linesNaming(broker, 'klamm.broker.max.producers'), [])
})

test("a flood of producers stops at the broker's limit, and leaves others their share", async (t) => {
  const topics = { flooded: {}, quiet: {}, late: {} }
  const broker = await start(t, { 'klamm.broker.max.producers': 330 }, topics)
  const client = await broker.connect()
  const flooded = await rememberedOf(client, 'flooded', 400)
  t.true(flooded.length > 290 && flooded.length <= 330, `${flooded.length} are remembered`)
  t.like(await outwait(broker, 'klamm.broker.max.producers'), { count: 400 - flooded.length })
  t.is((await rememberedOf(client, 'quiet', 110)).length, 110)
  t.true((await rememberedOf(client, 'late', 200)).length <= 110)

  await client.send(apis.DeleteTopicsApi, 5, { topicNames: ['flooded', 'late'], timeoutMs: 30_000 })
  await client.send(apis.CreateTopicsApi, 7, creation(topic('a'), topic('b')))
  t.is((await rememberedOf(client, 'a', 200)).length, 200)
})

test('no setting that names code, a file or a URL can be set over the wire', async (t) => {
  const broker = await start(t)
  const client = await broker.connect()
  const loaders = {
    'metric.reporters': 'example.Reporter',
    'authorizer.class.name': 'example.Authorizer',
    'config.providers': 'file',
    'log.dirs': broker.dataDir,
    'ssl.keystore.location': `${broker.dataDir}/other.p12`,
    'listener.name.plaintext.ssl.truststore.location': `${broker.dataDir}/other.p12`,
    'listener.name.plaintext.plain.sasl.jaas.config': 'example.LoginModule required;',
    'sasl.oauthbearer.jwks.endpoint.url': `file://${broker.dataDir}/keys.json`,
  }
  for (const api of [apis.AlterConfigsApi, apis.IncrementalAlterConfigsApi]) {
    for (const setting of Object.entries(loaders)) {
      const resources = [
        [BROKER, '1'],
        [BROKER, ''],
        [TOPIC, 't'],
      ].map((it) => resource(...it, setting))
      const { responses } = await client.send(api, 1, { resources })
      const refused = responses.filter(({ errorCode }) => errorCode !== 0)
      t.is(refused.length, resources.length, setting[0])
    }
  }
})
