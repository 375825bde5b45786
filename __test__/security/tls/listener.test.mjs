import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import net from 'node:net'
import { join } from 'node:path'
import { Duplex } from 'node:stream'
import { callbackify } from 'node:util'

import test from 'ava'
import { Kafka, logLevel, Partitioners } from 'kafkajs'

import { ApiVersionsApi, DescribeConfigsApi } from '#dist/protocol/generated/apis.js'
import { Authority, openssl } from '#scripts/certificates.js'
import { startTestBroker } from '../../support/broker.mjs'
import { ConnectionClosedError } from '../../support/client.mjs'
import { batchOf, fetch, MIB, produce, recordsOf } from '../../support/requests.mjs'
import { certificatesFor, loggedCause } from '../../support/tls.mjs'
import { until } from '../../support/until.mjs'

const { folder, authority, own, start, greet, issueExpired } = certificatesFor(test)
const alice = authority.issue('alice', { subject: '/O=Shop/CN=alice' })
const stranger = new Authority(folder, 'other').issue('stranger')
const topics = { t: {} }
const ACLS = { 'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer' }

for (const [version, suite] of [
  ['TLSv1.3', 'TLS_AES_128_GCM_SHA256'],
  ['TLSv1.2', 'TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256'],
]) {
  test(`${version} carries pipelined records of every size, also to a slow reader`, async (t) => {
    const broker = await start(t, { 'socket.send.buffer.bytes': 50_000 }, { topics })
    const client = await greet(broker, undefined, { maxVersion: version })
    t.like(client.socket.getCipher(), { standardName: suite })
    const sizes = [0, 1, 16_200, 16_384, 32_768, 131_072, 300_000, 1_000_000, 7, 900_000, 100]
    const values = sizes.map((size) => randomBytes(size))
    const answers = await Promise.all(values.map((value) => produce(client, 't', batchOf([value]))))
    t.deepEqual(
      answers.map(({ baseOffset }) => baseOffset),
      [...sizes.keys()],
    )
    client.socket.pause()
    const fetches = [0, 1].map(() => fetch(client, 't', 0, { partitionMaxBytes: 10 * MIB }))
    await until(() => broker.server.metrics().LocalTimeMs.Fetch?.count >= 1)
    client.socket.resume()
    for (const partition of await Promise.all(fetches)) {
      t.true(recordsOf(partition).every(({ value }, index) => values[index].equals(value)))
      t.is(recordsOf(partition).length, values.length)
    }
    client.socket.end()
    await client.closed
    t.deepEqual(
      broker.logs.filter(({ level }) => level === 'warn' || level === 'error'),
      [],
    )
  })
}

test('a handshake and records that come in crumbs are put together', async (t) => {
  const broker = await start(t, { 'ssl.client.auth': 'required' }, { topics })
  const tcp = net.connect(broker.server.endpoints[0].port, '127.0.0.1').setNoDelay()
  t.teardown(() => tcp.destroy())
  const crumble = async (chunk) => {
    for (let at = 0; at < chunk.length; at += 101) {
      await new Promise((resolve) => tcp.write(chunk.subarray(at, at + 101), resolve))
      await new Promise(setImmediate)
    }
  }
  const socket = new Duplex({ read() {}, write: callbackify((chunk) => crumble(chunk)) })
  // Its certificate spans two records.
  const altNames = Array.from({ length: 400 }, (_, at) => `DNS:${'a'.repeat(50)}.n${at}`)
  const wordy = authority.issue('wordy', { altNames })
  tcp.on('data', (chunk) => socket.push(chunk)).on('error', () => {})
  const client = await greet(broker, wordy, { socket })
  t.like(await produce(client, 't', batchOf([randomBytes(20_000)])), { error: 'NONE' })
})

test('what came just before the client left is appended', async (t) => {
  const broker = await start(t, {}, { topics })
  const [writer, reader] = [await greet(broker), await greet(broker)]
  const answer = produce(writer, 't', batchOf([Buffer.alloc(500_000)]))
  writer.socket.end()
  t.like(await answer, { error: 'NONE' })
  t.like(await fetch(reader, 't', 0), { highWatermark: 1 })
})

test('a truncation closes a stalled reader, even once its range is filled again', async (t) => {
  const broker = await start(t, { 'socket.send.buffer.bytes': 50_000 }, { topics })
  const [client, reader] = [await greet(broker), await greet(broker)]
  const fill = async (letter) => {
    const batch = batchOf([Buffer.alloc(900_000, letter)])
    for (let count = 0; count < 16; count++) await produce(client, 't', batch, { acks: 1 })
  }
  await fill('a')
  reader.socket.pause()
  const fetched = fetch(reader, 't', 0, { partitionMaxBytes: 16 * MIB })
  await until(() => broker.server.metrics().LocalTimeMs.Fetch?.count === 1)
  const { log, leaderEpoch } = broker.server.parts.replicas.leader('t', 0, -1)
  await log.becomeFollower(leaderEpoch)
  await log.truncate(leaderEpoch, 0)
  await log.becomeLeader(leaderEpoch)
  await fill('b')
  reader.socket.resume()
  await t.throwsAsync(fetched, { instanceOf: ConnectionClosedError })
  await loggedCause(broker, /truncated while it was being sent/)
})

test('a client of the wrong kind is named in the log', async (t) => {
  const [secure, plain] = [await start(t), await startTestBroker(t)]
  await t.throwsAsync((await secure.connect()).send(ApiVersionsApi, 0))
  await loggedCause(secure, /sent plain text.*security\.protocol/)
  ;(await secure.connect()).socket.write('GET / HTTP/1.1\r\n\r\n')
  await loggedCause(secure, /looks like HTTP/)
  ;(await secure.connect()).socket.write(Buffer.from('160303000401ffffff', 'hex'))
  await loggedCause(secure, /TLS failed: received corrupt/)
  await t.throwsAsync(greet(secure, undefined, { ca: readFileSync(stranger.certificate) }))
  await loggedCause(secure, /trust/)
  await t.throwsAsync(greet(plain))
  await loggedCause(plain, /looks like TLS/)
  await t.notThrowsAsync(greet(secure))
})

test('a handshake has a deadline, which ends with it', async (t) => {
  const broker = await start(t)
  const [stalled, good] = [await broker.connect(), await greet(broker)]
  stalled.socket.write(Buffer.from('1603010200', 'hex'))
  await until(() => {
    broker.server.advanceTimers(2000)
    return stalled.socket.destroyed
  }, 100)
  await loggedCause(broker, /klamm\.connection\.setup\.timeout\.ms/)
  t.like(await good.send(ApiVersionsApi, 0), { errorCode: 0 })
})

test('only the versions and suites that are enabled are spoken', async (t) => {
  const suite = 'TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384'
  const [newest, narrow] = await Promise.all([
    start(t, { 'ssl.enabled.protocols': 'TLSv1.3,TLSv1.1' }),
    start(t, { 'ssl.cipher.suites': `TLS_RSA_WITH_AES_128_CBC_SHA,${suite}` }),
  ])
  t.truthy(newest.logs.find(({ lacking }) => lacking === 'TLSv1.1'))
  await t.throwsAsync(greet(newest, undefined, { maxVersion: 'TLSv1.2' }))
  await loggedCause(newest, /none of ssl\.enabled\.protocols/)
  t.like((await greet(narrow)).socket.getCipher(), { standardName: suite })
  await t.throwsAsync(greet(narrow, undefined, { ciphers: 'ECDHE-ECDSA-AES128-GCM-SHA256' }))
  await loggedCause(narrow, /none of ssl\.cipher\.suites/)
})

test('ssl.client.auth=required lets in only those whom the trust store vouches for', async (t) => {
  const broker = await start(t, { 'ssl.client.auth': 'required' })
  const expired = await issueExpired('expired')
  for (const maxVersion of ['TLSv1.3', 'TLSv1.2']) {
    await t.notThrowsAsync(greet(broker, alice, { maxVersion }))
    for (const identity of [undefined, stranger, expired]) {
      await t.throwsAsync(greet(broker, identity, { maxVersion }))
    }
  }
  await loggedCause(broker, /sent no certificate/)
  await loggedCause(broker, /not issued by anyone/)
  await loggedCause(broker, /has expired/)
})

test('a client without a certificate gets an alert that its version of TLS defines', async (t) => {
  const broker = await start(t, { 'ssl.client.auth': 'required' })
  await t.throwsAsync(greet(broker, undefined, { maxVersion: 'TLSv1.2' }), {
    message: /alert handshake failure/,
  })
})

test("a trust store may hold a client's own certificate", async (t) => {
  const [pinned, other] = ['pinned', 'unpinned'].map((name) => ({
    certificate: new Authority(folder, name).certificate,
    key: join(folder, `${name}.key`),
  }))
  const broker = await start(t, {
    'ssl.client.auth': 'required',
    'ssl.truststore.location': pinned.certificate,
  })
  await t.notThrowsAsync(greet(broker, pinned))
  await t.throwsAsync(greet(broker, other))
})

test('a client that is trusted by its own certificate cannot vouch for another name', async (t) => {
  const config = { 'ssl.client.auth': 'required', 'ssl.truststore.location': alice.certificate }
  const broker = await start(t, config)
  const signed = { certificate: join(folder, 'signed.crt'), key: own.key }
  const issuer = ['-CA', alice.certificate, '-CAkey', alice.key]
  const naming = ['-subj', '/CN=admin', '-addext', 'basicConstraints=CA:FALSE']
  openssl('req', '-x509', '-key', own.key, ...naming, ...issuer, '-out', signed.certificate)
  await t.notThrowsAsync(greet(broker, alice))
  await t.throwsAsync(greet(broker, signed))
  await loggedCause(broker, /not issued by anyone/)
})

test("SASL_SSL heeds ssl.client.auth only with the listener's prefix", async (t) => {
  const config = {
    listeners: 'SSL://127.0.0.1:0,LAX://127.0.0.1:0,STRICT://127.0.0.1:0',
    'listener.security.protocol.map': 'SSL:SSL,LAX:SASL_SSL,STRICT:SASL_SSL',
    'sasl.enabled.mechanisms': 'SCRAM-SHA-256',
    'ssl.client.auth': 'required',
    'listener.name.strict.ssl.client.auth': 'required',
  }
  const broker = await start(t, config)
  const [, lax, strict] = broker.server.endpoints.map(({ host, port }) => `${host}:${port}`)
  t.like(
    broker.logs.filter(({ msg }) => msg.includes('ssl.client.auth')),
    [{ listener: 'LAX' }],
  )
  await t.notThrowsAsync(greet(broker, undefined, {}, lax))
  await t.throwsAsync(greet(broker, undefined, {}, strict))
  // A certificate is no login.
  const client = await greet(broker, alice, {}, strict)
  await t.throwsAsync(produce(client, 't', batchOf(['v'])))
})

test("the principal is the certificate's subject, or anonymous without one", async (t) => {
  const config = { ...ACLS, 'ssl.client.auth': 'requested', 'super.users': 'User:CN=alice,O=Shop' }
  const broker = await start(t, config, { topics })
  const write = async (identity) => produce(await greet(broker, identity), 't', batchOf(['v']))
  t.like(await write(alice), { error: 'NONE' })
  t.like(await write(own), { error: 'TOPIC_AUTHORIZATION_FAILED' })
  t.like(await write(undefined), { error: 'TOPIC_AUTHORIZATION_FAILED' })
  await t.throwsAsync(greet(broker, stranger))
  t.regex(JSON.stringify(broker.logs), /User:CN=broker.*User:ANONYMOUS/)
})

test('each listener has its own stores, client auth and mapping rules', async (t) => {
  const config = {
    ...ACLS,
    listeners: 'SSL://127.0.0.1:0,INNER://127.0.0.1:0',
    'listener.security.protocol.map': 'SSL:SSL,INNER:SSL',
    'listener.name.inner.ssl.keystore.location': alice.pem,
    'listener.name.inner.ssl.client.auth': 'required',
    'listener.name.inner.ssl.principal.mapping.rules': 'RULE:^CN=(.*?),O=Shop$/$1/U',
    'ssl.key.password': 'hush-hush',
    'super.users': 'User:ALICE',
  }
  const broker = await start(t, config, { topics })
  const inner = `127.0.0.1:${broker.server.endpoints[1].port}`
  const [outside, inside] = [await greet(broker, alice), await greet(broker, alice, {}, inner)]
  t.is(outside.socket.getPeerCertificate().subject.CN, 'broker')
  t.is(inside.socket.getPeerCertificate().subject.CN, 'alice')
  t.like(await produce(outside, 't', batchOf(['v'])), { error: 'TOPIC_AUTHORIZATION_FAILED' })
  t.like(await produce(inside, 't', batchOf(['v'])), { error: 'NONE' })
  await t.throwsAsync(greet(broker, own, {}, inner), { instanceOf: ConnectionClosedError })
  await loggedCause(broker, /none of ssl\.principal\.mapping\.rules.*CN=broker/)

  const resourceName = String(broker.server.config.nodeId)
  const resources = [{ resourceType: 4, resourceName, configurationKeys: null }]
  const described = JSON.stringify(await inside.send(DescribeConfigsApi, 4, { resources }))
  t.regex(described, /ssl\.key\.password/)
  t.notRegex(described, /hush/)
})

test('KafkaJS produces and consumes, by server TLS and by mutual TLS', async (t) => {
  const config = { 'ssl.client.auth': 'requested', 'group.initial.rebalance.delay.ms': 0 }
  const broker = await start(t, config, { topics })
  const [anonymous, named] = [undefined, alice].map((identity) => {
    const ssl = authority.nodeOptions(identity)
    return new Kafka({ brokers: [broker.address], ssl, logLevel: logLevel.NOTHING })
  })
  const producer = anonymous.producer({ createPartitioner: Partitioners.DefaultPartitioner })
  await producer.connect()
  await producer.send({ topic: 't', messages: [{ value: 'sealed' }] })
  await producer.disconnect()
  const consumer = named.consumer({ groupId: 'g', maxWaitTimeInMs: 50 })
  await consumer.subscribe({ topic: 't', fromBeginning: true })
  const seen = new EventTarget()
  const first = once(seen, 'value')
  await consumer.run({
    eachMessage: async ({ message }) => {
      seen.dispatchEvent(new CustomEvent('value', { detail: String(message.value) }))
    },
  })
  t.is((await first)[0].detail, 'sealed')
  await consumer.disconnect()
})
