import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { inspect } from 'node:util'
import test from 'ava'

import { StartSettings } from '#dist/cli/start-settings.js'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { checkBrokerDefaults } from '#dist/config/broker-defaults.js'
import { ALL_BROKER_SETTINGS } from '#dist/config/broker-values.js'
import { KAFKA_ONLY_SETTINGS } from '#dist/config/kafka-only-settings.js'
import { checkOptions } from '#dist/embed/options.js'
import { DescribeConfigsApi } from '#dist/protocol/generated/apis.js'
import { ask } from '../support/ask.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

const SECRET = 'hunter2x'
const SECRET_NAMES = [...ALL_BROKER_SETTINGS]
  .filter(([, { type }]) => type.kind === 'password')
  .map(([name]) => name)

const TWO_LISTENERS = {
  listeners: 'IN_SIDE://localhost:1,OUT://localhost:2',
  'listener.security.protocol.map': 'IN_SIDE:SASL_SSL,OUT:SSL',
}

/** All that a start says of these settings. */
function saidOf(file, variables = {}) {
  try {
    const start = new StartSettings(file, {}, variables)
    return inspect([start.environment, start.warnings, start.config().warnings])
  } catch (error) {
    return inspect(error)
  }
}

test("a mechanism's setting wins over its listener's, and that over the plain one", (t) => {
  const key = 'sasl.oauthbearer.scope'
  const config = BrokerConfig.from({
    ...TWO_LISTENERS,
    [key]: 'all',
    [`listener.name.in_side.${key}`]: 'listener',
    [`listener.name.IN_SIDE.oauthbearer.${key}`]: 'mechanism',
  })
  t.is(config.ofListener('IN_SIDE', key, 'OAUTHBEARER'), 'mechanism')
  t.is(config.ofListener('IN_SIDE', key, 'PLAIN'), 'listener')
  t.is(config.ofListener('OUT', key, 'OAUTHBEARER'), 'all')
  t.is(config.nameFor('IN_SIDE', key), `listener.name.in_side.${key}`)
  t.deepEqual(config.warnings, [])
})

test('the inter-broker listener is chosen by name or by protocol, which must agree', (t) => {
  const chosen = (name, protocol) =>
    BrokerConfig.from({
      ...TWO_LISTENERS,
      'inter.broker.listener.name': name,
      'security.inter.broker.protocol': protocol,
    }).interBrokerListenerName
  t.is(chosen('', ''), 'IN_SIDE')
  t.is(chosen('', 'ssl'), 'OUT')
  t.is(chosen('out', 'SSL'), 'OUT')
  t.throws(() => chosen('out', 'SASL_SSL'), { message: /names OUT, which is SSL/ })
  t.throws(() => chosen('', 'PLAINTEXT'), { message: /no advertised listener has/ })
})

test('a security setting that is not read stops the start, after a prefix too', (t) => {
  const unread = [
    'sasl.kerberos.service.name',
    'delegation.token.secret.key',
    'security.providers',
    'sasl.oauthbearer.assertion.file',
    'ssl.invented.by.nobody',
  ]
  const prefixes = ['', 'listener.name.out.', 'listener.name.in_side.plain.']
  for (const name of prefixes.flatMap((prefix) => unread.map((key) => prefix + key))) {
    const { message } = t.throws(() => BrokerConfig.from({ ...TWO_LISTENERS, [name]: SECRET }))
    t.is(message.split(' asks for security')[0], name)
  }
  for (const [name, message] of [
    ['authorizer.class.nam', /Did you mean authorizer\.class\.name/],
    ['autorizer.class.name', /Did you mean authorizer\.class\.name/],
    ['zookeeper.set.acls', /Did you mean zookeeper\.set\.acl/],
    ['listener.name.out.super.users', /cannot be set for one listener/],
    ['listener.name.outt.sasl.jaas.config', /names no listener/],
    ['listener.name.out.gssapi.sasl.jaas.config', /names no listener/],
  ]) {
    t.throws(() => BrokerConfig.from({ ...TWO_LISTENERS, [name]: 'true' }), { message }, name)
  }
  t.regex(saidOf(undefined, { KAFKA_SASL_KERBEROS_SERVICE_NAME: 'kafka' }), /asks for security/)
})

test("what protects nothing, and an application's variables, stop no start", (t) => {
  const settings = { 'sasl.mechanism.controller.protocol': 'PLAIN', 'security.providers': '' }
  t.regex(BrokerConfig.from(settings).warnings.join(), /no effect/)
  const variables = { KAFKA_SASL_USERNAME: 'a', KAFKA_SASL_MECHANISM: 'plain', KAFKA_SSL_CA: 'b' }
  t.deepEqual(new StartSettings(undefined, {}, variables).config().warnings, [])
})

test('a listener beyond loopback gets a warning unless it authenticates', (t) => {
  const warns = (listener, settings) =>
    BrokerConfig.from({ listeners: listener, ...settings }).warnings.some((warning) =>
      warning.includes('no authentication'),
    )
  t.false(warns('PLAINTEXT://localhost:1'))
  t.true(warns('PLAINTEXT://:1'))
  t.true(warns('SSL://broker:1', { 'ssl.client.auth': 'requested' }))
  t.false(warns('SSL://broker:1', { 'listener.name.ssl.ssl.client.auth': 'required' }))
  t.false(warns('SASL_PLAINTEXT://broker:1'))
  t.false(warns('SASL_PLAINTEXT://broker:1', { 'klamm.http.listener': '127.0.0.1:2' }))
  t.true(warns('SASL_PLAINTEXT://broker:1', { 'klamm.http.listener': ':2' }))
})

test('credentials in an open ZooKeeper get a warning', (t) => {
  const settings = {
    listeners: 'SASL_PLAINTEXT://localhost:1',
    'sasl.enabled.mechanisms': 'SCRAM-SHA-256',
    'zookeeper.connect': 'localhost/klamm',
  }
  t.regex(BrokerConfig.from(settings).warnings.join(), /zookeeper\.set\.acl=true/)
  t.deepEqual(BrokerConfig.from({ ...settings, 'zookeeper.set.acl': 'true' }).warnings, [])
})

test('no malformed file shows a secret', (t) => {
  const file = join(scratchFolder(t), 'server.properties')
  for (const text of [
    `ssl.keystore.pasword=${SECRET}`,
    `ssl.keystore.password${SECRET}`,
    `ssl.keystore.password${SECRET}=x`,
    `ssl.keystore.password=\n${SECRET}`,
    `ssl.keystore.password=\n${SECRET}é`,
    `ssl.keystore.key=-----BEGIN PRIVATE KEY-----\nMII${SECRET}\n${SECRET}==\n-----END`,
    `sasl.jaas.config=Module required\n  password=\n  "${SECRET}";`,
    `num.partitions=3\\\nssl.key.password=${SECRET}`,
    `log.retention.hours=3\\\nklamm.initial.users=SCRAM-SHA-256=[name=a,password=${SECRET}]`,
    `sasl.oauthbearer.token.endpoint.url=https://me:${SECRET}@localhost/token`,
    ...SECRET_NAMES.map((name) => `${name}=${SECRET}`),
  ]) {
    writeFileSync(file, text)
    t.notRegex(saidOf(file), new RegExp(SECRET), text)
  }
})

test('no variable and no option shows a secret', (t) => {
  const variables = {
    KAFKA_LISTENER_NAME_SASL__SSL_SCRAM___SHA___256_SASL_JAAS_CONFIG: SECRET,
    KAFKA_SSL_KEYSTORE_PASWORD: SECRET,
    KLAMM_ZOOKEEPER_JAAS_CONFIG: SECRET,
  }
  const said = saidOf(undefined, variables)
  t.regex(said, /KLAMM_ZOOKEEPER_JAAS_CONFIG: '\[hidden\]'/)
  t.notRegex(said, new RegExp(SECRET))
  for (const config of [{ 'ssl.keystore.key': [SECRET] }, `ssl.key.password=${SECRET}`]) {
    t.notRegex(t.throws(() => checkOptions({ config })).message, new RegExp(SECRET))
  }
})

test('DescribeConfigs marks a secret as sensitive, and gives no value', async (t) => {
  const names = ['klamm.zookeeper.jaas.config', 'listener.name.sasl_ssl.plain.sasl.jaas.config']
  const config = Object.fromEntries(names.map((name) => [name, SECRET]))
  const broker = await startTestBroker(t, { config })
  const { results } = await ask(broker.address, DescribeConfigsApi, 4, {
    resources: [{ resourceType: 4, resourceName: '1', configurationKeys: null }],
    includeSynonyms: true,
  })
  for (const name of names) {
    t.like(
      results[0].configs.find((entry) => entry.name === name),
      { value: null, isSensitive: true, configType: 9, synonyms: [{ name, value: null }] },
    )
  }
  t.notRegex(JSON.stringify([results, broker.logs]), new RegExp(SECRET))
})

test('no request can name code, a file or a URL', (t) => {
  const loaders = [...ALL_BROKER_SETTINGS.keys(), ...KAFKA_ONLY_SETTINGS].filter((name) =>
    /\.(class|class\.name|location|url|file|path|reporters|providers|log\.dir|dirs)$|^log\.dir$|jaas/.test(
      name,
    ),
  )
  t.true(loaders.length > 20)
  for (const name of loaders.flatMap((key) => [key, `listener.name.ssl.${key}`])) {
    t.regex(checkBrokerDefaults(new Map([[name, 'x']])), /cannot be set on a running broker/)
  }
})
