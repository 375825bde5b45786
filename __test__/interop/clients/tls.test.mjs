// Java and kcat by server TLS and mutual TLS, and Kafka's own code as the oracle for principals.

import { execFile } from 'node:child_process'
import { X509Certificate } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

import test from 'ava'

import { principalRules } from '#dist/config/principal-rules.js'
import { subjectOf } from '#dist/native/tls.js'
import { STORE_PASSWORD } from '#scripts/certificates.js'
import { runJava } from '#scripts/jvm/tools.js'
import { certificatesFor, loggedCause } from '../../support/tls.mjs'

const { folder, authority, start } = certificatesFor(test)
const alice = authority.issue('alice', { subject: '/C=DE/O=Shop/OU=Staff/CN=Alice' })
const ODD_SUBJECTS = [
  '/DC=com/DC=example/ST=Köln/L=東京/street=1 Main/UID=u1/CN=a',
  '/emailAddress=a@example.com/serialNumber=7/title=Dr/CN=a',
  '/O=Smith, Jones \\+ Co; "Ltd" <x=y> #1 \\\\/CN=#a',
  '/O=  padded  /CN=a+OU=b+UID=c',
]
const RULES = [
  'RULE:^CN=(.*?),OU=Staff.*$/$1/L',
  'RULE:^CN=(.*?),OU=Robots.*$/$1/ , RULE:^CN=(.*?),OU=(.*?),O=(.*?),C=..$/$1@$2/U,DEFAULT',
  'RULE:^CN=nobody$/x/,DEFAULT',
  'RULE:CN=(.*?),/$1/',
  'RULE:(?i)^cn=(?<user>\\w+).*/${user}\\/\\$$0/',
  'RULE:^CN=([^,]+).*$/$1-$4-$12/',
  'RULE:(.*)/<$1>/',
]

async function startBoth(t) {
  const config = {
    listeners: 'SSL://127.0.0.1:0,MUTUAL://127.0.0.1:0',
    'listener.security.protocol.map': 'SSL:SSL,MUTUAL:SSL',
    'listener.name.mutual.ssl.client.auth': 'required',
  }
  const broker = await start(t, config, { topics: { java: {} } })
  const [open, mutual] = broker.server.endpoints.map(({ host, port }) => `${host}:${port}`)
  return { broker, open, mutual }
}

test('Java connects, and Kafka names each certificate as Klamm does', async (t) => {
  const { broker, open, mutual } = await startBoth(t)
  const client = (address, more) => ({
    'bootstrap.servers': address,
    'security.protocol': 'SSL',
    'fetch.max.wait.ms': 10,
    ...authority.settings(),
    ...more,
  })
  const keyStore = {
    'ssl.keystore.location': alice.pkcs12,
    'ssl.keystore.password': STORE_PASSWORD,
  }
  const cases = [
    [client(open), 'read back'],
    [client(mutual, keyStore), 'read back'],
    [client(mutual, { ...keyStore, 'ssl.enabled.protocols': 'TLSv1.2' }), 'read back'],
    [client(mutual, { 'enable.idempotence': false }), 'SslAuthenticationException'],
  ]
  const namings = [
    ...ODD_SUBJECTS.map((subject, at) => [authority.issue(`odd${at}`, { subject }), 'DEFAULT']),
    ...RULES.map((rules) => [alice, rules]),
  ]
  for (const [{ certificate }, rules] of namings) {
    const subject = subjectOf(new X509Certificate(readFileSync(certificate)).raw)
    const [name = 'NoMatchingRule'] = principalRules
      .parse(rules)
      .flatMap((rule) => rule(subject) ?? [])
    cases.push([{ certificate, rules }, name])
  }
  const textOf = (properties) => Object.entries(properties).map((pair) => pair.join('='))
  const input = cases.map(([properties]) => textOf(properties).join('\n')).join('\n\n')
  const source = fileURLToPath(new URL('Certificates.java', import.meta.url))
  const { stdout, stderr, code } = await runJava(source, [], { input })
  t.is(code, 0, stderr)
  t.deepEqual(
    stdout.trimEnd().split('\n'),
    cases.map(([, expected]) => expected),
  )
  const causes = new Set(broker.logs.flatMap(({ cause }) => cause ?? []))
  t.deepEqual([...causes], ['TLS failed: it sent no certificate, and ssl.client.auth is required'])
})

test('kcat reads back its record', async (t) => {
  const { broker, open, mutual } = await startBoth(t)
  const value = 'sealed '.repeat(30_000)
  writeFileSync(join(folder, 'value'), value)
  const kcat = (address, settings, ...args) => {
    const all = {
      'security.protocol': 'SSL',
      'ssl.ca.location': authority.certificate,
      ...settings,
    }
    const flags = Object.entries(all).flatMap((pair) => ['-X', pair.join('=')])
    return promisify(execFile)('kcat', ['-b', address, ...flags, ...args], { timeout: 60_000 })
  }
  const identity = { 'ssl.certificate.location': alice.certificate, 'ssl.key.location': alice.key }
  for (const [topic, ...way] of [
    ['open', open, {}],
    ['mutual', mutual, identity],
  ]) {
    await kcat(...way, '-t', topic, '-P', join(folder, 'value'))
    t.is((await kcat(...way, '-t', topic, '-C', '-c', '1')).stdout, `${value}\n`)
  }
  await t.throwsAsync(kcat(mutual, {}, '-L', '-m', '1'))
  await loggedCause(broker, /sent no certificate/)
})
