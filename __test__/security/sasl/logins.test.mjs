import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'

import test from 'ava'

import {
  AlterClientQuotasApi,
  AlterUserScramCredentialsApi,
  ApiVersionsApi,
  DescribeConfigsApi,
  IncrementalAlterConfigsApi,
  ListOffsetsApi,
  ProduceApi,
  SaslAuthenticateApi,
} from '#dist/protocol/generated/apis.js'

import { HTTP, scrape } from '../../metrics/scrape.mjs'
import { ask } from '../../support/ask.mjs'
import { buildBatch } from '../../support/batches.mjs'
import { TestBroker } from '../../support/broker.mjs'
import { encodeFrame } from '../../support/client.mjs'
import {
  bearerMessage,
  inSeconds,
  plainMessage,
  Provider,
  SCRAM_USERS,
  scramClient,
} from '../../support/sasl.mjs'
import { sharedScratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import { LISTENERS, loginSuite, suiteSettings } from './login-suite.mjs'
import { CLOSED, talkTo } from './talk.mjs'

const SCRAM = 'SCRAM-SHA-512'
const folder = sharedScratchFolder()
const provider = new Provider()
const names = ['PLAINTEXT', ...LISTENERS]
const broker = new TestBroker(join(folder, 'data'), {
  topics: { orders: {} },
  config: {
    ...suiteSettings(provider.publish(folder)),
    ...HTTP,
    'node.id': 1,
    listeners: names.map((name) => `${name}://127.0.0.1:0`).join(),
    'klamm.initial.users': [...SCRAM_USERS, `${SCRAM}=[name=leaver,password=word]`].join(),
    'sasl.server.max.receive.size': 10_000,
  },
})

function world() {
  const { endpoints } = broker.server
  const addresses = names.map((name, at) => [name, `127.0.0.1:${endpoints[at].port}`])
  const letPass = (ms) => broker.server.advanceTimers(ms)
  return { addresses: Object.fromEntries(addresses), provider, letPass }
}

const open = (t, listener = 'USUAL') => talkTo(t, world().addresses[listener])

test.before(() => broker.start())

test.after.always(() => broker.stop())

loginSuite(test.serial, world)

test.serial(
  'the final nonce may have the client nonce in front again, and nothing else',
  async (t) => {
    const withPrefix = async (prefix) =>
      (await open(t)).scram(SCRAM, 'alice', { changeNonce: (nonce) => prefix + nonce })
    t.is(await withPrefix('CLIENT'), '')
    for (const prefix of ['x', 'CLIENTCLIENT']) t.regex(await withPrefix(prefix), /invalid cred/)
  },
)

test.serial('a user who is deleted in the middle of a login cannot finish it', async (t) => {
  const talk = await open(t)
  const client = scramClient(SCRAM, 'leaver', 'word')
  const { final } = client.answer(await talk.begin(SCRAM, client.first))
  const deletions = [{ name: 'leaver', mechanism: 2 }]
  await ask(broker.address, AlterUserScramCredentialsApi, 0, { deletions })
  await until(() => broker.server.metadata.image.scramCredentials.get('leaver') === undefined)
  t.regex(await talk.say(final), /invalid credentials/)
})

test.serial('no record is stored without a login in force, however it is pipelined', async (t) => {
  const records = buildBatch({ records: [{ value: Buffer.from('x'), timestamp: Date.now() }] })
  const topicData = [{ name: 'orders', partitionData: [{ index: 0, records }] }]
  const logIn = (talk) => talk.begin('PLAIN', plainMessage('alice'))
  const produceBehind = async (prepare, send = () => []) => {
    const talk = await open(t, 'BRIEF')
    await prepare?.(talk)
    talk.socket.cork()
    const ahead = send(talk)
    const produces = [1, 2, 3].map(() => talk.ask(ProduceApi, 9, { acks: 1, topicData }))
    talk.socket.uncork()
    await Promise.all(ahead)
    return [...new Set(await Promise.all(produces))]
  }
  const handshake = (talk) => [talk.handshake('PLAIN')]
  const saying = (mechanism, text) => (talk) => [talk.handshake(mechanism), talk.say(text)]
  const wrongPassword = saying('PLAIN', plainMessage('alice', 'wrong'))
  const expire = (talk) => logIn(talk).then(() => world().letPass(4000))
  for (const [prepare, send] of [
    [],
    [undefined, handshake],
    [undefined, wrongPassword],
    [undefined, saying(SCRAM, 'n,,n=alice,r=x')],
    [undefined, saying('OAUTHBEARER', bearerMessage('a.b.c'))],
    [logIn, handshake],
    [logIn, wrongPassword],
    [logIn, (talk) => [talk.handshake('PLAIN', 0)]],
    [expire],
  ]) {
    t.deepEqual(await produceBehind(prepare, send), [CLOSED])
  }
  t.deepEqual(await produceBehind(undefined, saying('PLAIN', plainMessage('alice'))), ['NONE'])
  const latest = [{ name: 'orders', partitions: [{ partitionIndex: 0, timestamp: -1 }] }]
  const { topics } = await ask(broker.address, ListOffsetsApi, 7, { replicaId: -1, topics: latest })
  t.is(topics[0].partitions[0].offset, 3)
})

test.serial('a token that was refused cannot be followed by a good one', async (t) => {
  const talk = await open(t)
  await talk.begin('OAUTHBEARER', bearerMessage('a.b.c'))
  t.regex(await talk.say(bearerMessage(provider.token())), /^SASL_AUTHENTICATION_FAILED/)
})

test.serial('a renewal may be no larger than a first login', async (t) => {
  const talk = await open(t, 'BRIEF')
  await talk.begin('PLAIN', plainMessage('alice'))
  t.is(await talk.begin('PLAIN', plainMessage('alice', 'x'.repeat(10_000))), CLOSED)
  t.regex(broker.logs.at(-1).cause, /sasl\.server\.max\.receive\.size/)
})

test.serial('each login is counted once, and a failure is logged without a secret', async (t) => {
  await broker.restart()
  broker.logs.length = 0
  const forged = new Provider().token()
  const [good, bad, late] = [await open(t, 'BRIEF'), await open(t, 'BRIEF'), await open(t, 'BRIEF')]
  for (const talk of [good, good, bad, late]) await talk.begin('PLAIN', plainMessage('alice'))
  await bad.begin('PLAIN', plainMessage('alice', 'mistyped'))
  await (await open(t)).begin('PLAIN', plainMessage('alice-secret', 'alice'))
  const withToken = await open(t)
  await withToken.begin('OAUTHBEARER', bearerMessage(forged))
  await withToken.say('\x01')
  world().letPass(4000)
  await late.work()

  const prefix = 'kafka_server_socket_server_metrics_'
  const metrics = Object.entries(await scrape(broker.server.httpAddress))
  t.deepEqual(
    metrics.flatMap(([name, count]) =>
      /authentication|logins/.test(name) && count > 0 ? `${name.replace(prefix, '')} ${count}` : [],
    ),
    [
      'successful_authentication_total{listener="BRIEF"} 3',
      'failed_authentication_total{listener="USUAL"} 2',
      'successful_reauthentication_total{listener="BRIEF"} 1',
      'failed_reauthentication_total{listener="BRIEF"} 1',
      'klamm_expired_logins_total{listener="BRIEF"} 1',
    ],
  )
  t.deepEqual(
    broker.logs
      .filter(({ msg }) => msg === 'A login failed')
      .map(({ mechanism, user, cause }) => [mechanism, user, cause]),
    [
      ['PLAIN', 'alice', 'the password is wrong'],
      ['PLAIN', undefined, 'there is no such user'],
      ['OAUTHBEARER', undefined, 'its token is not valid: signature verification failed'],
    ],
  )
  t.notRegex(JSON.stringify(broker.logs), new RegExp(`secret|mistyped|${forged.slice(-20)}`))
})

test.serial('a client may leave, and the broker stop, while keys are fetched', async (t) => {
  let isSlow = false
  const answers = []
  const server = createServer((_, response) => {
    if (isSlow) answers.push(() => response.end(JSON.stringify({ keys: [provider.jwk] })))
    else response.end('{"keys":[]}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  await broker.stop()
  const url = `http://127.0.0.1:${server.address().port}`
  await broker.start({ 'listener.name.usual.sasl.oauthbearer.jwks.endpoint.url': url })
  isSlow = true
  const interrupt = async (end) => {
    world().letPass(3_600_000)
    const talk = await open(t)
    await talk.handshake('OAUTHBEARER')
    const authBytes = Buffer.from(bearerMessage(provider.token({ exp: inSeconds(86_400) })))
    talk.socket.write(encodeFrame(SaslAuthenticateApi, 2, { authBytes }))
    const answer = await until(() => answers.pop())
    t.is(await (await open(t)).begin('PLAIN', plainMessage('alice')), '')
    await end(talk)
    answer()
  }
  broker.logs.length = 0
  await interrupt((talk) => talk.socket.destroy())
  await until(() => broker.logs.some(({ mechanism }) => mechanism === 'OAUTHBEARER'))
  await interrupt(() => broker.stop())
  isSlow = false
  await broker.start({
    'listener.name.usual.sasl.oauthbearer.jwks.endpoint.url': provider.publish(folder),
  })
  // This login begins after the stopped broker got its keys, and does the same work.
  t.is(await (await open(t)).begin('OAUTHBEARER', bearerMessage(provider.token())), '')
  t.deepEqual(
    broker.logs.filter(({ level }) => level === 'error'),
    [],
  )
})

test.serial('no client can change a SASL setting, or read a secret one', async (t) => {
  const resource = { resourceType: 4, resourceName: '1' }
  for (const name of [
    'sasl.oauthbearer.jwks.endpoint.url',
    'listener.name.usual.plain.sasl.jaas.config',
  ]) {
    const resources = [{ ...resource, configs: [{ name, value: 'file:///other' }] }]
    const { responses } = await ask(broker.address, IncrementalAlterConfigsApi, 1, { resources })
    t.regex(responses[0].errorMessage, new RegExp(name))
  }
  const resources = [{ ...resource, configurationKeys: null }]
  const described = await ask(broker.address, DescribeConfigsApi, 4, {
    resources,
    includeSynonyms: true,
  })
  t.true(described.results[0].configs.some(({ name }) => name === 'sasl.jaas.config'))
  t.notRegex(JSON.stringify(described), /alice-secret/)
})

test.serial('no quota applies before a login', async (t) => {
  const setQuota = (remove) => {
    const entity = [{ entityType: 'user', entityName: null }]
    const entries = [{ entity, ops: [{ key: 'request_percentage', value: 1e-9, remove }] }]
    return ask(broker.address, AlterClientQuotasApi, 1, { entries })
  }
  await setQuota(false)
  await until(() => broker.server.metadata.image.clientQuotas.size === 1)
  const talk = await open(t)
  await talk.ask(ApiVersionsApi, 2)
  t.is(talk.last.throttleTimeMs, 0)
  await talk.begin('PLAIN', plainMessage('alice'))
  await talk.ask(ApiVersionsApi, 2)
  t.true(talk.last.throttleTimeMs > 0)
  await setQuota(true)
})

test.serial('a failed login is answered after the delay, and delays nobody else', async (t) => {
  await broker.stop()
  broker.logs.length = 0
  await broker.start({ 'connection.failed.authentication.delay.ms': 20_000 })
  let answer
  const failing = (await open(t)).begin('PLAIN', plainMessage('alice', 'wrong'))
  void failing.then((text) => (answer = text))
  await until(() => broker.logs.some(({ msg }) => msg === 'A login failed'))
  t.is(await (await open(t)).begin('PLAIN', plainMessage('alice')), '')
  t.is(answer, undefined)
  world().letPass(20_000)
  t.regex(await failing, /Invalid username or password/)
})
