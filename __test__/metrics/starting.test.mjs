import test from 'ava'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { startBroker, startCluster } from '#dist/index.js'
import { Engine } from '#dist/native/engine.js'
import { produceOne } from '../support/ask.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { startEmbeddedCluster } from '../support/embedded-cluster.mjs'
import { reservePorts } from '../support/ports.mjs'
import { until } from '../support/until.mjs'
import { get, HTTP, scrape } from './scrape.mjs'

const listenerAt = (port) => ({ 'klamm.http.listener': `127.0.0.1:${port}` })

test.serial('a broker that is opening its logs is healthy, and not ready', async (t) => {
  const port = await reservePorts(t, 1)
  const address = `127.0.0.1:${port}`
  const broker = await startTestBroker(t, { topics: { t: {} } })
  t.is(broker.server.httpAddress, null)
  await broker.stop()

  // oxlint-disable-next-line typescript/unbound-method
  const { openLog } = Engine.prototype
  t.teardown(() => (Engine.prototype.openLog = openLog))
  const held = []
  Engine.prototype.openLog = function (...args) {
    return new Promise((resolve) => held.push(resolve)).then(() => openLog.apply(this, args))
  }
  const started = broker.start(listenerAt(port))
  const release = await until(() => held[0])
  t.like(await get(address, '/healthz'), { status: 200, text: 'ok\n' })
  t.like(await get(address, '/readyz'), { status: 503, text: 'starting\n' })
  t.like(await scrape(address), {
    klamm_ready: 0,
    kafka_server_replicamanager_leadercount: undefined,
  })
  release()
  await started
  t.like(await get(address, '/readyz'), { status: 200, text: 'ready\n' })
  const { headers } = await get(address, '/metrics')
  t.is(headers.get('content-type'), 'text/plain; version=0.0.4; charset=utf-8')
})

test.serial('a start that is called off leaves the port free', async (t) => {
  const config = listenerAt(await reservePorts(t, 1))
  const abort = new AbortController()
  const starting = startTestBroker(t, { config, signal: abort.signal })
  abort.abort(new Error('called off'))
  await t.throwsAsync(starting, { message: 'called off' })
  await t.notThrowsAsync(startTestBroker(t, { config }))
})

test.serial('an address that is malformed or taken stops the start', async (t) => {
  for (const text of ['9404', 'http://localhost:9404', 'localhost:70000']) {
    t.throws(() => BrokerConfig.from({ 'klamm.http.listener': text }), {
      name: 'StartError',
      message: /for klamm\.http\.listener: it must be host:port/,
    })
  }
  const { server } = await startTestBroker(t, { config: HTTP })
  await t.throwsAsync(
    startTestBroker(t, { config: { 'klamm.http.listener': server.httpAddress } }),
    {
      name: 'StartError',
      message: /^klamm\.http\.listener=127\.0\.0\.1:\d+ cannot start: the port is in use/,
    },
  )
  await t.throwsAsync(startCluster({ port: 29_000, config: listenerAt(29_002) }), {
    name: 'StartError',
    message: /needs the ports 29000 to 29002, one for each broker, and klamm\.http\.listener has/,
  })
})

test.serial(
  'startBroker gives the address, and stops although a client is connected',
  async (t) => {
    const broker = await startBroker({ topics: { t: {} }, config: HTTP })
    t.teardown(() => broker.stop())
    await produceOne(broker.bootstrapServers[0], 't')
    t.is((await scrape(broker.httpAddress)).kafka_server_brokertopicmetrics_messagesin_total, 1)
    await broker.stop()
    await t.throwsAsync(get(broker.httpAddress, '/healthz'))
  },
)

test.serial('each broker of startCluster has its own port and its own metrics', async (t) => {
  const port = await reservePorts(t, 2)
  const cluster = await startEmbeddedCluster(t, { brokers: 2, config: listenerAt(port) })
  const addresses = [1, 2].map((id) => cluster.broker(id).httpAddress)
  t.deepEqual(addresses, [`127.0.0.1:${port}`, `127.0.0.1:${port + 1}`])
  await cluster.broker(2).restart()
  const scrapes = await Promise.all(addresses.map(scrape))
  t.deepEqual(
    scrapes.map((metrics) => metrics.kafka_controller_kafkacontroller_activecontrollercount),
    [1, 0],
  )
})
