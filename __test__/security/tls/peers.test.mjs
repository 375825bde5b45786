import { randomBytes } from 'node:crypto'

import test from 'ava'

import { ApiVersionsApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { Authority } from '#scripts/certificates.js'
import { startTestBroker } from '../../support/broker.mjs'
import { startTestCluster } from '../../support/cluster.mjs'
import { batchOf, produce, produceRequest } from '../../support/requests.mjs'
import { certificatesFor } from '../../support/tls.mjs'

const { folder, authority, own, start, greet } = certificatesFor(test)
const stranger = new Authority(folder, 'other').issue('stranger')
const byCommonName = authority.issue('localhost', { altNames: [] })
const elsewhere = authority.issue('elsewhere', {
  subject: '/CN=localhost',
  altNames: ['DNS:elsewhere.example'],
})
const showing = (identity) => ({ 'ssl.keystore.location': identity.pem })

/** Gives a function that sends a request on a new connection, and rejects if that closes. */
function dial(from, to, host = '127.0.0.1') {
  let peer
  const closed = new Promise((_, reject) => {
    const onClose = ({ message }) => reject(new Error(message))
    peer = from.server.engine.peers.connect(host, to.server.endpoints[0].port, { onClose })
  })
  return (...request) => Promise.race([closed, new Promise((done) => peer.send(...request, done))])
}

const ask = (send) => send(ApiVersionsApi, 0, {})

test('a cluster replicates over mutual TLS, with rights by certificate', async (t) => {
  const config = {
    listeners: 'SSL://127.0.0.1:0',
    'inter.broker.listener.name': 'SSL',
    'ssl.client.auth': 'required',
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:CN=broker',
    ...authority.settings(own),
  }
  const topics = { t: { replicationFactor: 2, config: { 'min.insync.replicas': '2' } } }
  const cluster = await startTestCluster(t, { brokers: 2, config, topics })
  const client = await greet(cluster.broker(cluster.partition('t').leader), own)
  for (const size of [10, 900_000, 20_000]) {
    const batch = batchOf([randomBytes(size)])
    t.like(await produce(client, 't', batch, { acks: -1 }), { error: 'NONE' })
  }
})

test('large requests sent before the handshake arrive in order', async (t) => {
  const small = { 'socket.receive.buffer.bytes': 50_000 }
  const [from, to] = [await start(t), await start(t, small, { topics: { t: {} } })]
  const send = dial(from, to)
  const request = produceRequest('t', batchOf([randomBytes(900_000)]))
  const answers = Array.from({ length: 8 }, () => send(ProduceApi, 9, request))
  t.deepEqual(
    (await Promise.all(answers)).map(
      ({ responses }) => responses[0].partitionResponses[0].baseOffset,
    ),
    [...answers.keys()],
  )
})

test("another broker's certificate must name its host, unless that check is off", async (t) => {
  const [strict, lax] = await Promise.all([
    start(t),
    start(t, { 'ssl.endpoint.identification.algorithm': '' }),
  ])
  const [named, misnamed, untrusted] = await Promise.all(
    [byCommonName, elsewhere, stranger].map((identity) => start(t, showing(identity))),
  )
  await t.notThrowsAsync(ask(dial(strict, named, 'localhost')))
  await t.throwsAsync(ask(dial(strict, named)), { message: /does not name 127\.0\.0\.1/ })
  await t.throwsAsync(ask(dial(strict, misnamed, 'localhost')), { message: /does not name/ })
  await t.notThrowsAsync(ask(dial(lax, misnamed)))
  await t.throwsAsync(ask(dial(lax, untrusted)), { message: /not issued by anyone/ })
})

test('a dial says why the other side would not have it', async (t) => {
  const from = await start(t, showing(stranger))
  const [plain, picky] = [
    await startTestBroker(t),
    await start(t, { 'ssl.client.auth': 'required' }),
  ]
  await t.throwsAsync(ask(dial(from, plain)), { message: /may be plain text/ })
  await t.throwsAsync(ask(dial(from, picky)), { message: /refused this broker's certificate/ })
})
