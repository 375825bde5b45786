// Java, KafkaJS and kcat log in by each mechanism, with and without TLS.

import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { promisify } from 'node:util'

import test from 'ava'
import kafkajs from 'kafkajs'

import { Authority } from '#scripts/certificates.js'
import { QUICK_START_FLAGS, runJava } from '#scripts/jvm/tools.js'

import { ONE_TRY } from '../../clients/kafkajs-client.mjs'
import { TestBroker } from '../../support/broker.mjs'
import * as sasl from '../../support/sasl.mjs'
import { sharedScratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'

const { MECHANISMS, PASSWORDS } = sasl
const PROTOCOLS = ['SASL_PLAINTEXT', 'SASL_SSL']
/** Logins last 2 s on the second kind. The third takes unsigned tokens: kcat can send no others. */
const KINDS = ['USUAL', 'BRIEF', 'UNSIGNED']
const LISTENERS = PROTOCOLS.flatMap((protocol) => KINDS.map((kind) => `${kind}_${protocol}`))
const WAYS = PROTOCOLS.flatMap((protocol) => MECHANISMS.map((mechanism) => [protocol, mechanism]))

const folder = sharedScratchFolder()
const authority = new Authority(folder)
const provider = new sasl.Provider()
const config = {
  ...sasl.saslSettings(LISTENERS, provider.publish(folder)),
  ...authority.settings(authority.issue('broker')),
  listeners: ['PLAINTEXT', ...LISTENERS].map((name) => `${name}://127.0.0.1:0`).join(),
  'listener.security.protocol.map': ['PLAINTEXT', ...LISTENERS]
    .map((name) => `${name}:${name.replace(/^[A-Z]+_/, '')}`)
    .join(),
  'klamm.initial.users': sasl.SCRAM_USERS.join(),
}
for (const protocol of PROTOCOLS.map((name) => name.toLowerCase())) {
  config[`listener.name.brief_${protocol}.connections.max.reauth.ms`] = 2000
  config[`listener.name.unsigned_${protocol}.oauthbearer.sasl.server.callback.handler.class`] =
    sasl.UNSECURED_VALIDATOR
}
const broker = new TestBroker(join(folder, 'data'), { config, topics: { java: {}, js: {} } })

function addressOf(kind, protocol) {
  return `127.0.0.1:${broker.server.endpoints[1 + LISTENERS.indexOf(`${kind}_${protocol}`)].port}`
}

test.before(() => broker.start())

test.after.always(() => broker.stop())

test.serial('Java logs in, renews its login, and is told of a wrong secret', async (t) => {
  const tokenUrls = [provider, new sasl.Provider()].map((signer, at) => {
    writeFileSync(join(folder, `token${at}`), signer.token())
    return pathToFileURL(join(folder, `token${at}`)).href
  })
  const propertiesOf = ([protocol, mechanism], isWrong) => {
    const module = mechanism === 'PLAIN' ? sasl.PLAIN_MODULE : sasl.SCRAM_MODULE
    const password = isWrong ? 'wrong' : PASSWORDS.alice
    return {
      'client.id': `${protocol}-${mechanism}${isWrong ? '-wrong' : ''}`,
      'bootstrap.servers': addressOf('BRIEF', protocol),
      'security.protocol': protocol,
      'sasl.mechanism': mechanism,
      'enable.idempotence': !isWrong,
      ...authority.settings(),
      'sasl.jaas.config': `${module} required username="alice" password="${password}";`,
      ...(mechanism === 'OAUTHBEARER' && {
        'sasl.jaas.config': `${sasl.OAUTH_MODULE} required;`,
        'sasl.login.callback.handler.class': sasl.VALIDATOR.replace('Validator', 'Login'),
        'sasl.oauthbearer.token.endpoint.url': tokenUrls[Number(isWrong)],
      }),
    }
  }
  const right = WAYS.map((way) => propertiesOf(way, false))
  const wrong = WAYS.slice(0, MECHANISMS.length).map((way) => propertiesOf(way, true))
  const textOf = (properties) => Object.entries(properties).map((pair) => pair.join('='))
  const input = [...right, ...wrong].map((properties) => textOf(properties).join('\n')).join('\n\n')
  const allowed = `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${tokenUrls.join()}`
  const source = fileURLToPath(new URL('Logins.java', import.meta.url))
  const jvmFlags = [...QUICK_START_FLAGS, allowed]
  const { stdout, stderr, code } = await runJava(source, [], { input, jvmFlags })
  t.is(code, 0, stderr)
  const outcomes = new Map(stdout.split('\n').map((line) => line.split(/: (.*)/)))
  for (const { 'client.id': id } of right) t.is(outcomes.get(id), 'renewed', id)
  for (const { 'client.id': id } of wrong) t.regex(outcomes.get(id), /SaslAuthenticationException/)
})

function kafkaJsProducer(t, kind, protocol, login) {
  const producer = new kafkajs.Kafka({
    brokers: [addressOf(kind, protocol)],
    ssl: protocol === 'SASL_SSL' && authority.nodeOptions(),
    sasl: { username: 'alice', password: PASSWORDS.alice, ...login },
    reauthenticationThreshold: 900,
    logLevel: kafkajs.logLevel.NOTHING,
    ...ONE_TRY,
  }).producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
  t.teardown(() => producer.disconnect())
  return async () => {
    await producer.connect()
    return producer.send({ topic: 'js', messages: [{ value: 'hello' }] })
  }
}

test('KafkaJS renews its login', async (t) => {
  const produce = kafkaJsProducer(t, 'BRIEF', 'SASL_PLAINTEXT', { mechanism: 'SCRAM-SHA-256' })
  const from = broker.logs.length
  await until(async () => {
    t.like(await produce(), [{ errorCode: 0 }])
    const logins = broker.logs.slice(from).filter(({ msg }) => msg === 'A client logged in')
    const peers = logins.filter(({ listener }) => listener.startsWith('BRIEF')).map((l) => l.peer)
    return new Set(peers).size < peers.length
  }, 100)
})

for (const [protocol, mechanism] of WAYS) {
  test(`KafkaJS produces after a login by ${mechanism} over ${protocol}`, async (t) => {
    const produceWith = (password, signer) => {
      const oauthBearerProvider = async () => ({ value: signer.token() })
      return kafkaJsProducer(t, 'USUAL', protocol, { mechanism, password, oauthBearerProvider })()
    }
    t.like(await produceWith(PASSWORDS.alice, provider), [{ errorCode: 0 }])
    // KafkaJS takes the challenge to a bad token for a success, and fails at its next request.
    const message = mechanism === 'OAUTHBEARER' ? /Closed connection/ : /Authentication failed/
    await t.throwsAsync(produceWith('wrong', new sasl.Provider()), { message })
  })

  test(`kcat reads back its record after a login by ${mechanism} over ${protocol}`, async (t) => {
    const isToken = mechanism === 'OAUTHBEARER'
    const settings = Object.entries({
      'bootstrap.servers': addressOf(isToken ? 'UNSIGNED' : 'USUAL', protocol),
      'security.protocol': protocol,
      'ssl.ca.location': authority.certificate,
      'sasl.mechanisms': mechanism,
      ...(isToken
        ? { 'enable.sasl.oauthbearer.unsecure.jwt': true, 'sasl.oauthbearer.config': 'principal=a' }
        : { 'sasl.username': 'alice', 'sasl.password': PASSWORDS.alice }),
    }).flatMap((pair) => ['-X', pair.join('=')])
    const kcat = (...args) =>
      promisify(execFile)('kcat', [...settings, '-t', `${protocol}-${mechanism}`, ...args], {
        timeout: 60_000,
      })
    const file = join(folder, `${protocol}-${mechanism}`)
    writeFileSync(file, 'hello')
    await kcat('-P', file)
    t.is((await kcat('-C', '-c', '1')).stdout, 'hello\n')
  })
}
