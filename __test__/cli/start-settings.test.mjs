import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import test from 'ava'
import { httpUrlsOf, showBanner } from '#dist/cli/start-banner.js'
import { loopbackHttpListener } from '#dist/cli/start-http.js'
import { StartSettings } from '#dist/cli/start-settings.js'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { silentLogger } from '#dist/logging/logger.js'
import { startBroker } from '#dist/index.js'
import { metadataOf } from '../support/ask.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

const CLUSTER_ID = 'MkU3OEVBNTcwNTJENDM2Qk'

const from = (variables, flags = {}, file) => new StartSettings(file, flags, variables)

function fileOf(t, ...lines) {
  const path = join(scratchFolder(t), 'server.properties')
  writeFileSync(path, lines.join('\n'))
  return path
}

test('variables win over the file, and flags over variables', (t) => {
  const file = fileOf(t, 'node.id=5', 'broker.rack=file', 'num.partitions=2', 'log.dirs=/file')
  const variables = { KAFKA_BROKER_RACK: 'a\\b', KAFKA_NUM_PARTITIONS: '3', KAFKA_LOG_DIRS: '/env' }
  const given = from(variables, { override: { 'num.partitions': '4' }, dataDir: '/flag' }, file)
  const config = given.config()
  t.like(config, { nodeId: 5, dataDir: '/flag' })
  t.deepEqual([config.get('broker.rack'), config.get('num.partitions')], ['a\\b', 4])
  t.deepEqual(given.environment, { KAFKA_BROKER_RACK: 'a\\b' })
})

test('advertised listeners open every interface only from a variable, and where none are set', (t) => {
  const advertised = 'PLAINTEXT://[::1]:9094'
  const variables = { KAFKA_ADVERTISED_LISTENERS: advertised }
  const listenersOf = (given) => given.config().listeners.map(({ host, port }) => `${host}:${port}`)
  t.deepEqual(listenersOf(from(variables)), [':9094'])
  t.deepEqual(listenersOf(from({ ...variables, KAFKA_LISTENERS: '' })), [':9094'])
  const file = fileOf(t, 'listeners=PLAINTEXT://127.0.0.1:1')
  t.deepEqual(listenersOf(from(variables, {}, file)), ['127.0.0.1:1'])
  const override = { 'advertised.listeners': advertised }
  t.deepEqual(listenersOf(from(variables, { override })), ['localhost:9092'])
})

test('an error names the variables that it concerns, and no others', (t) => {
  for (const [variables, pattern, named = Object.keys(variables).join(', ')] of [
    [{ KAFKA_NUM_IO_THREADS: 'many' }, /Invalid value "many"/],
    [{ KAFKA_LOG_RETENTION_HOURS: '' }, /Invalid value ""/],
    [{ KLAMM_LOG_LEVEL: 'loud' }, /one of debug/],
    [{ KAFKA_ADVERTISED_LISTENERS: 'kafka:9092' }, /NAME:\/\/host:port/],
    [{ KAFKA_AUTHORIZER_CLASS_NAME: 'StandardAuthorizer' }, /loads no Java class/],
    [{ KAFKA_SECURITY_INTER_BROKER_PROTOCOL: 'SSL' }, /no advertised listener has/],
    [{ KAFKA_CONTROLLER_QUORUM_VOTERS: '1@a:9093,2@b:9093' }, /no KRaft quorum/],
    [{ KAFKA_BROKER_ID: '2', KAFKA_NODE_ID: '1' }, /differ/],
  ]) {
    const given = from(
      Object.fromEntries([['KAFKA_BROKER_RACK', 'a'], ...Object.entries(variables)]),
    )
    const { message } = t.throws(() => given.config())
    t.regex(message, pattern)
    t.true(message.endsWith(` (From the environment: ${named})`), message)
  }
  const overridden = from({ KAFKA_NODE_ID: '1' }, { override: { 'node.id': 'x' } })
  t.notRegex(t.throws(() => overridden.config()).message, /KAFKA_/)
})

test("CLUSTER_ID counts only in Kafka's form, and for a lone node", (t) => {
  const idOf = (...args) => from(...args).config().clusterId
  t.is(idOf({ CLUSTER_ID }), CLUSTER_ID)
  t.is(idOf({ CLUSTER_ID }, { brokers: 3 }), undefined)
  t.is(idOf({ CLUSTER_ID, KAFKA_ZOOKEEPER_CONNECT: 'localhost:2181' }), undefined)
  t.is(idOf({ CLUSTER_ID: 'prod-eu' }), undefined)
  t.deepEqual(from({ CLUSTER_ID: 'prod-eu' }).warnings, [])
  t.regex(from({ CLUSTER_ID: 'x', KAFKA_PROCESS_ROLES: 'broker' }).warnings[0], /CLUSTER_ID/)
})

test('a start is bare until a file, a variable or an override gives a setting', (t) => {
  t.true(from({ KAFKA_BROKERS: 'localhost:9092' }, { port: 0, dataDir: 'data' }).isBare)
  t.false(from({ KAFKA_NODE_ID: '1' }).isBare)
  t.false(from({}, { override: { 'node.id': '1' } }).isBare)
  t.false(from({}, {}, fileOf(t)).isBare)
})

test("a bare start's HTTP listener takes its usual port if that is free, and else any", async (t) => {
  const holder = createServer().listen(0, '127.0.0.1')
  await once(holder, 'listening')
  const { port } = holder.address()
  const addressFor = async () => (await loopbackHttpListener(1, port))['klamm.http.listener']
  t.is(await addressFor(), '127.0.0.1:0')
  await once(holder.close(), 'close')
  t.is(await addressFor(), `127.0.0.1:${port}`)
  // Another start that has yet to bind it.
  t.is(await addressFor(), '127.0.0.1:0')
})

test('a terminal gets the banner as a block, with no control character', (t) => {
  const banner = {
    bootstrapServers: ['localhost:9092'],
    httpAddress: '127.0.0.1:9404',
    ...httpUrlsOf(BrokerConfig.from({ 'klamm.http.listener': '127.0.0.1:9404' }), '127.0.0.1:9404'),
    nodeId: 1,
    clusterId: CLUSTER_ID,
    listeners: [
      { name: 'HOST', address: 'localhost:9092', advertised: 'localhost:9092' },
      { name: 'PEERS', address: '*:19092', advertised: 'kafka:19092' },
    ],
    profile: 'development',
    dataDir: '/data',
    environment: { KAFKA_NODE_ID: '1', KAFKA_BROKER_RACK: '\x1b[2J\n' },
  }
  const shownAt = (level) => {
    let text = ''
    showBanner(banner, silentLogger, level, { isTTY: true, write: (chunk) => (text += chunk) })
    return text.replace(/(Version +)\d\S+/, '$1N')
  }
  t.is(
    shownAt('info'),
    `
Klamm is ready

  Version      N
  Profile      development (klamm.profile=production turns it off)
  Node         1 of cluster ${CLUSTER_ID}
  Clients      localhost:9092 (HOST)
               kafka:19092 (PEERS, listening on *:19092)
  Console      http://127.0.0.1:9404/
  Metrics      http://127.0.0.1:9404/metrics
  Data         /data
  Environment  KAFKA_NODE_ID=1
               KAFKA_BROKER_RACK=\\u001b[2J\\u000a

`,
  )
  t.is(shownAt('warn'), '')
})

test('startBroker() reads no variable', async (t) => {
  Object.assign(process.env, { KAFKA_NODE_ID: '7', KLAMM_LOG_LEVEL: 'loud', CLUSTER_ID })
  const broker = await startBroker()
  t.teardown(() => broker.stop())
  const { brokers, clusterId } = await metadataOf(broker.bootstrapServers[0])
  t.like(brokers, [{ nodeId: 1 }])
  t.not(clusterId, CLUSTER_ID)
})
