import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

import test from 'ava'

import { BrokerConfig } from '#dist/config/broker-config.js'
import { readEnvironment } from '#dist/config/environment.js'
import { StartError } from '#dist/config/start-error.js'
import { silentLogger } from '#dist/logging/logger.js'
import { openOffer } from '#dist/security/sasl/offer.js'

import {
  bearerMessage,
  OAUTH_MODULE,
  PLAIN_MODULE,
  plainMessage,
  Provider,
  SCRAM_MODULE,
  UNSECURED_VALIDATOR,
  unsignedToken,
  VALIDATOR,
} from '../../support/sasl.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'

const OWN = 'listener.name.users'
const KEYS_URL = 'sasl.oauthbearer.jwks.endpoint.url'
const PLAIN = { 'sasl.enabled.mechanisms': 'PLAIN' }
const OAUTH = {
  'sasl.enabled.mechanisms': 'OAUTHBEARER',
  'sasl.oauthbearer.expected.audience': 'kafka',
  'sasl.oauthbearer.expected.issuer': 'us',
}

const plainLine = (password) => `${PLAIN_MODULE} required user_alice="${password}";`

/** The one mechanism of the listener USERS. `logIn` gives the user, or why there is none. */
async function offered(settings) {
  const config = BrokerConfig.from({
    listeners: 'PLAINTEXT://127.0.0.1:0,USERS://127.0.0.1:0',
    'listener.security.protocol.map':
      'PLAINTEXT:PLAINTEXT,USERS:SASL_PLAINTEXT,OTHER:SASL_PLAINTEXT',
    ...settings,
  })
  const warnings = []
  const logger = { ...silentLogger, warn: (fields, text) => warnings.push(fields.cause ?? text) }
  const clock = { nowMs: 0, monotonicMs: () => clock.nowMs, wallMs: Date.now }
  const [{ begin }] = (await openOffer('USERS', { config, clock, logger })).values()
  const logIn = (text) =>
    (async () => (await begin()(Buffer.from(text))).identity.user)().catch(({ message }) => message)
  return { logIn, withToken: (token) => logIn(bearerMessage(token)), warnings, clock }
}

function fileWith(t, text) {
  const path = join(scratchFolder(t), 'file')
  writeFileSync(path, text)
  return path
}

test('SASL settings that cannot be honoured stop the start, and no secret is shown', async (t) => {
  const line = (text) => ({ ...PLAIN, [`${OWN}.plain.sasl.jaas.config`]: text })
  const file = (text) => ({ ...PLAIN, 'klamm.jaas.file': fileWith(t, text) })
  const keys = { ...OAUTH, [KEYS_URL]: new Provider().publish(scratchFolder(t)) }
  const classes = ['sasl.server.callback.handler', 'sasl.login.callback.handler', 'sasl.login']
  for (const [settings, message] of [
    [{}, /sasl.enabled.mechanisms is not set, and Kafka's default is GSSAPI/],
    [{ 'sasl.enabled.mechanisms': 'PLAIN,GSSAPI' }, /names "GSSAPI", which Klamm does not have/],
    [
      { ...PLAIN, [`${OWN}.sasl.enabled.mechanisms`]: '' },
      /users.sasl.enabled.mechanisms is empty/,
    ],
    [PLAIN, /Set listener.name.users.plain.sasl.jaas.config to .* or set klamm.jaas.file/],
    [line(`${SCRAM_MODULE} required password="hunter2";`), /has PLAIN and no users/],
    [line(plainLine('hunter2').slice(0, -1)), /plain.sasl.jaas.config is not a JAAS entry.*";"/],
    [line(plainLine('hunter2').repeat(2)), /has 2 login modules/],
    [line('hunter2 required;'), /names a login module that Klamm does not have/],
    [file('KafkaServer { com.sun.security.auth.module.Krb5LoginModule required; };'), /Kerberos/],
    [file(`KafkaServer {\n${plainLine('hunter2')}\n}`), /unusable: expected ";" at the end/],
    [file(`KafkaServer { ${plainLine('${hunter2}')} };`), /system property/],
    [file(Buffer.from(`KafkaServer { ${plainLine('hunter2ö')} };`, 'latin1')), /not UTF-8/],
    [{ ...PLAIN, 'klamm.jaas.file': join(scratchFolder(t), 'none') }, /no such file/],
    ...classes.map((name) => [{ [`${OWN}.plain.${name}.class`]: 'my.Own' }, /runs no Java class/]),
    [{ 'principal.builder.class': 'my.Own' }, /runs no Java class/],
    [{ ...keys, 'sasl.oauthbearer.jwt.validator.class': 'my.Own' }, /runs no Java class/],
    [{ ...PLAIN, [`${OWN}.plain.${classes[0]}.class`]: VALIDATOR }, /of another mechanism/],
    [OAUTH, /no keys to check tokens with/],
    [{ ...keys, [`${classes[0]}.class`]: UNSECURED_VALIDATOR }, /would check no signature/],
    [{ ...keys, 'sasl.oauthbearer.expected.audience': '' }, /tokens of any audience/],
    [{ ...keys, 'sasl.oauthbearer.expected.issuer': '' }, /tokens of any issuer/],
    [{ ...keys, [KEYS_URL]: '/etc/keys.json' }, /must be an https:, http: or file: URL/],
    [{ ...keys, [KEYS_URL]: 'http://me:hunter2@127.0.0.1/' }, /without a user or password/],
    [{ ...keys, [KEYS_URL]: pathToFileURL(fileWith(t, 'hunter2')).href }, /not a JSON Web Key Set/],
    [
      {
        ...keys,
        'sasl.jaas.config': `${OAUTH_MODULE} required ssl.truststore.password="hunter2";`,
      },
      /NODE_EXTRA_CA_CERTS/,
    ],
  ]) {
    const error = await t.throwsAsync(offered(settings), { instanceOf: StartError, message })
    t.notRegex(error.message, /hunter2/)
  }
})

test("a mechanism's own line wins over the JAAS file, and that over a line for all", async (t) => {
  const section = (name, word) => `${name} { ${SCRAM_MODULE} required; ${plainLine(word)} };`
  const general = section('KafkaServer', 'file')
  const sources = [
    ['sasl.jaas.config', plainLine('all'), 'all'],
    ['klamm.jaas.file', fileWith(t, general), 'file'],
    ['klamm.jaas.file', fileWith(t, general + section('users.KafkaServer', 'section')), 'section'],
    [`${OWN}.plain.sasl.jaas.config`, plainLine('own'), 'own'],
  ]
  const settings = { ...PLAIN, 'listener.name.other.plain.sasl.jaas.config': plainLine('other') }
  for (const [name, value, password] of sources) {
    const { logIn } = await offered(Object.assign(settings, { [name]: value }))
    for (const word of ['other', ...sources.map((source) => source[2])]) {
      t.is((await logIn(plainMessage('alice', word))) === 'alice', word === password)
    }
  }
})

test("the broker's own name and password in a PLAIN line admit nobody", async (t) => {
  const line = `${PLAIN_MODULE} required username="alice" password="word";`
  const { logIn, warnings } = await offered({ ...PLAIN, 'sasl.jaas.config': line })
  t.is(await logIn(plainMessage('alice', 'word')), 'there is no such user')
  t.regex(warnings.join(), /PLAIN admits nobody/)
})

test('KAFKA_OPTS names the JAAS file', (t) => {
  const property = '-Djava.security.auth.login.config'
  const fileOf = (variables) => readEnvironment(variables).settings.map(({ value }) => value)
  for (const rest of ['=/a/b', '="/a/b" -Dx=y', '==/a/b', '=file:///a/b', `=c ${property}=/a/b`]) {
    t.deepEqual(fileOf({ KAFKA_OPTS: `-Xmx1G ${property}${rest}` }), ['/a/b'], rest)
  }
  t.deepEqual(fileOf({ KAFKA_OPTS: `${property}="/a b/c"` }), ['/a b/c'])
  t.deepEqual(fileOf({ KAFKA_OPTS: `${property}=/a`, KLAMM_JAAS_FILE: '/own' }), ['/own'])
  t.deepEqual(fileOf({ KAFKA_OPTS: '-Xmx1G' }), [])
})

test('unsigned tokens are taken only where their handler is named, with a warning', async (t) => {
  const signed = await offered({ ...OAUTH, [KEYS_URL]: new Provider().publish(scratchFolder(t)) })
  t.regex(await signed.withToken(unsignedToken()), /not valid/)
  const handler = { [`${OWN}.oauthbearer.sasl.server.callback.handler.class`]: UNSECURED_VALIDATOR }
  const unsigned = await offered({ ...OAUTH, ...handler })
  t.is(await unsigned.withToken(unsignedToken()), 'alice')
  t.regex(unsigned.warnings.join(), /anyone can be any user/)
})

test('the claim settings apply', async (t) => {
  const provider = new Provider()
  const { withToken, warnings } = await offered({
    'sasl.enabled.mechanisms': 'OAUTHBEARER',
    [`${OWN}.oauthbearer.${KEYS_URL}`]: provider.publish(scratchFolder(t)),
    'sasl.oauthbearer.allow.unverified.audience': 'true',
    'sasl.oauthbearer.allow.unverified.issuer': 'true',
    'sasl.oauthbearer.sub.claim.name': 'azp',
    'sasl.oauthbearer.scope.claim.name': 'scp',
    'sasl.oauthbearer.clock.skew.seconds': '300',
  })
  t.is(warnings.length, 2)
  const nbf = Date.now() / 1000 + 200
  t.is(await withToken(provider.token({ azp: 'app', aud: 'any', iss: undefined, nbf })), 'app')
  t.regex(await withToken(provider.token()), /"azp" claim names nobody/)
  t.regex(await withToken(provider.token({ azp: 'app', scp: [''] })), /"scp" claim has an empty/)
})

test('a key that leaves the file stops working', async (t) => {
  const [folder, first, second] = [scratchFolder(t), new Provider(), new Provider()]
  const { withToken, clock } = await offered({ ...OAUTH, [KEYS_URL]: first.publish(folder) })
  t.is(await withToken(first.token()), 'alice')
  second.publish(folder)
  clock.nowMs += 1000
  t.regex(await withToken(first.token()), /signature/)
  t.is(await withToken(second.token()), 'alice')
})

async function keyServer(t, answer) {
  const state = { answer, requests: 0 }
  const server = createServer((_, response) => {
    state.requests++
    if (typeof state.answer === 'number') response.writeHead(state.answer, { location: '/' }).end()
    else response.end(JSON.stringify(state.answer))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${server.address().port}/keys`
  return Object.assign(state, await offered({ ...OAUTH, [KEYS_URL]: url }))
}

test('new keys are fetched on demand, but no flood of logins floods the provider', async (t) => {
  const [first, second] = [new Provider('first'), new Provider('second')]
  const server = await keyServer(t, { keys: [first.jwk] })
  const flood = async () => [
    ...new Set(await Promise.all([1, 2, 3, 4].map(() => server.withToken(second.token())))),
  ]
  server.answer = { keys: [first.jwk, second.jwk] }
  t.regex((await flood()).join(), /no applicable key/)
  t.is(server.requests, 1)
  server.clock.nowMs += 10_000
  t.deepEqual(await flood(), ['alice'])
  t.is(await server.withToken(second.token({}, { kid: undefined })), 'alice')
  t.regex(await server.withToken(new Provider().token({}, { kid: undefined })), /signature/)
  t.is(server.requests, 2)

  server.answer = { keys: [second.jwk] }
  server.clock.nowMs += 3_600_000
  t.regex(await server.withToken(first.token()), /no applicable key/)
})

test('a provider that is down stops neither the start nor logins with known keys', async (t) => {
  const provider = new Provider()
  const server = await keyServer(t, 503)
  const logInAfter = (ms, answer) => {
    server.answer = answer
    server.clock.nowMs += ms
    return server.withToken(provider.token())
  }
  t.regex(await logInAfter(99, 503), /the keys could not be read/)
  await logInAfter(1, 302)
  await logInAfter(199, 503)
  await logInAfter(1, { keys: [], padding: 'x'.repeat(2 ** 20) })
  t.is(await logInAfter(400, { keys: [provider.jwk] }), 'alice')
  t.is(await logInAfter(3_600_000, {}), 'alice')
  t.is(await logInAfter(100, 500), 'alice')
  await until(() => server.warnings.length === 5)
  t.deepEqual(server.warnings, [
    'the answer has status 503',
    'the answer has status 302',
    'it has more than 1048576 bytes',
    'it is not a JSON Web Key Set',
    'the answer has status 500',
  ])
})
