import { statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import test from 'ava'
import { exportJWK, generateKeyPair, SignJWT } from 'jose'

import { FetchApi, MetadataApi } from '#dist/protocol/generated/apis.js'
import { peerGuardOf } from '#dist/server/peer-security.js'
import { Authority } from '#scripts/certificates.js'
import { produceOne } from '../support/ask.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { addressOfLeader, startEmbeddedCluster } from '../support/embedded-cluster.mjs'
import { fetchRequest } from '../support/requests.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

const MODULES = 'org.apache.kafka.common.security'
const TOPICS = { orders: { replicationFactor: 2, config: { 'min.insync.replicas': '2' } } }
const AUTHORIZER = 'org.apache.kafka.metadata.authorizer.StandardAuthorizer'

/** Clients need no login, and brokers have to be `principal`. */
function brokersOn(protocol, settings, principal = 'User:broker') {
  return {
    listeners: 'PLAINTEXT://127.0.0.1:0,BROKERS://127.0.0.1:0',
    'listener.security.protocol.map': `PLAINTEXT:PLAINTEXT,BROKERS:${protocol}`,
    'inter.broker.listener.name': 'BROKERS',
    'authorizer.class.name': AUTHORIZER,
    'super.users': `User:ANONYMOUS;${principal}`,
    'connection.failed.authentication.delay.ms': 0,
    ...settings,
  }
}

function plain({ username = 'broker', password = 'right', known = 'right' } = {}) {
  return brokersOn('SASL_PLAINTEXT', {
    'sasl.enabled.mechanisms': 'PLAIN',
    'listener.name.brokers.plain.sasl.jaas.config':
      `${MODULES}.plain.PlainLoginModule required username="${username}" password="${password}" ` +
      `user_broker="${known}" user_guest="right";`,
  })
}

const SCRAM = brokersOn('SASL_PLAINTEXT', {
  'sasl.enabled.mechanisms': 'SCRAM-SHA-256',
  'klamm.initial.users': 'SCRAM-SHA-256=[name=broker,password=right]',
  'listener.name.brokers.scram-sha-256.sasl.jaas.config': `${MODULES}.scram.ScramLoginModule required username="broker" password="right";`,
})

async function bearer(t) {
  const [keys, token] = ['keys', 'token'].map((name) => join(scratchFolder(t), name))
  const { publicKey, privateKey } = await generateKeyPair('ES256')
  writeFileSync(keys, JSON.stringify({ keys: [{ ...(await exportJWK(publicKey)), kid: 'k' }] }))
  const jwt = new SignJWT({ sub: 'broker', aud: 'klamm', iss: 'test' })
  jwt.setProtectedHeader({ alg: 'ES256', kid: 'k' }).setIssuedAt().setExpirationTime('1h')
  writeFileSync(token, await jwt.sign(privateKey))
  return brokersOn('SASL_PLAINTEXT', {
    'sasl.enabled.mechanisms': 'OAUTHBEARER',
    'sasl.oauthbearer.jwks.endpoint.url': pathToFileURL(keys).href,
    'sasl.oauthbearer.expected.audience': 'klamm',
    'sasl.oauthbearer.expected.issuer': 'test',
    'listener.name.brokers.oauthbearer.sasl.oauthbearer.token.endpoint.url':
      pathToFileURL(token).href,
  })
}

function mutualTls(t) {
  const ca = new Authority(scratchFolder(t))
  const settings = { ...ca.settings(ca.issue('broker')), 'ssl.client.auth': 'required' }
  return brokersOn('SSL', settings, 'User:CN=broker')
}

const logged = (broker, pattern) =>
  until(() => broker.logs.find((line) => pattern.test(JSON.stringify(line))))

for (const [name, configOf] of Object.entries({
  PLAIN: plain.bind(undefined, {}),
  OAUTHBEARER: bearer,
  'mutual TLS': mutualTls,
})) {
  test(`brokers replicate after a login by ${name}`, async (t) => {
    const cluster = await startTestCluster(t, {
      brokers: 2,
      topics: TOPICS,
      config: await configOf(t),
    })
    const { address } = cluster.broker(cluster.partition('orders').leader)
    t.like(await produceOne(address, 'orders'), { errorCode: 0 })
  })
}

test('startCluster() makes its topics and names leaders where brokers log in', async (t) => {
  const cluster = await startEmbeddedCluster(t, { brokers: 2, topics: TOPICS, config: SCRAM })
  t.like(await produceOne(await addressOfLeader(cluster, 'orders'), 'orders'), { errorCode: 0 })
})

test("a lone node needs no login or rights of its own, and hides its store's file", async (t) => {
  const config = { ...SCRAM, 'super.users': '' }
  delete config['listener.name.brokers.scram-sha-256.sasl.jaas.config']
  const broker = await startTestBroker(t, { config, topics: { orders: {} } })
  t.truthy(broker.server.metadata.image.topicByName('orders'))
  t.is(statSync(join(broker.dataDir, 'metadata.redb')).mode & 0o777, 0o600)
})

test('a member that cannot log in, or lacks cluster rights, does not start', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 1, config: plain() })
  await t.throwsAsync(cluster.addBroker(plain({ username: 'guest' })), {
    message: /lacks cluster rights.*super\.users/,
  })
  await t.throwsAsync(cluster.addBroker(plain({ password: '' })), {
    message: /no login for the other brokers.*listener\.name\.brokers\.plain\./,
  })
  await t.throwsAsync(
    cluster.addBroker({ 'sasl.mechanism.inter.broker.protocol': 'OAUTHBEARER' }),
    {
      message: /has not enabled the mechanism/,
    },
  )
})

test('the requests behind a parked one outlive the session, on the same connection', async (t) => {
  const lifetimeMs = 60_000
  const config = { ...plain(), 'connections.max.reauth.ms': lifetimeMs }
  const { server } = await startTestBroker(t, { config, topics: { orders: {} } })
  const { engine, clock, logger, purgatory } = server
  const onFailure = (error) => t.fail(String(error))
  engine.peers.guard = peerGuardOf(server.config, { clock, logger, onFailure })
  const { host, port } = server.endpoints[1]
  const peer = engine.peers.connect(host, port, { onClose: ({ message }) => onFailure(message) })
  t.teardown(() => peer.close())
  const send = (...args) => new Promise((resolve) => peer.send(...args, resolve))

  for (let round = 0; round < 3; round++) {
    const request = fetchRequest('orders', 0, { minBytes: 1, maxWaitMs: lifetimeMs })
    const answers = [send(FetchApi, 12, request), send(MetadataApi, 12, { topics: null })]
    await until(() => purgatory.parkedFetchTargets > 0)
    server.advanceTimers(2 * lifetimeMs)
    t.like(await Promise.all(answers), [{ errorCode: 0 }, { topics: [{ name: 'orders' }] }])
  }
})

for (const [name, configsOf, pattern] of [
  [
    'password',
    () => [plain(), plain({ password: 'hunter2' })],
    /sasl\.jaas\.config.*refused the PLAIN/,
  ],
  ['certificate', (t) => [mutualTls(t), mutualTls(t)], /trust store.*TLS/],
]) {
  test(`a refused ${name} is logged once, is no sign of death, and slows the dialling`, async (t) => {
    const [theirs, ours] = configsOf(t)
    const [remote, local] = await Promise.all(
      [theirs, ours].map((config) => startTestBroker(t, { config })),
    )
    const { engine, logger, config } = local.server
    let nowMs = 0
    const clock = {
      monotonicMs: () => nowMs,
      after: (...args) => local.server.clock.after(...args),
    }
    const guard = peerGuardOf(config, {
      clock,
      logger,
      onFailure: (error) => t.fail(String(error)),
    })
    const address = remote.server.endpoints[1]
    let dials = 0
    const dial = (events) => {
      dials++
      return engine.peers.connect(address.host, address.port, events)
    }
    for (; nowMs < 10_000; nowMs += 100) {
      const closure = await new Promise((onClose) => guard.connect(address, dial, { onClose }))
      t.like(closure, { refused: false, denied: true })
    }
    t.is(dials, 10)
    t.like(await logged(local, pattern), { level: 'error' })
    t.is(local.logs.filter(({ level }) => level === 'error').length, 1)
    t.notRegex(JSON.stringify([local.logs, remote.logs]), /hunter2/)
  })
}
