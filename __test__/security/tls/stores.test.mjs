import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import test from 'ava'

import { BrokerConfig } from '#dist/config/broker-config.js'
import { nodeTlsOptions } from '#dist/security/tls/node-options.js'
import { Authority, openssl, STORE_PASSWORD } from '#scripts/certificates.js'
import { certificatesFor } from '../../support/tls.mjs'

const { folder, authority, own, start, greet } = certificatesFor(test)
const other = authority.issue('other')
const text = (path) => readFileSync(path, 'utf8')

function file(name, ...parts) {
  writeFileSync(join(folder, name), Buffer.concat(parts.map((part) => Buffer.from(part))))
  return join(folder, name)
}

function made(name, ...command) {
  openssl(...command, '-out', join(folder, name))
  return join(folder, name)
}

const sealedKey = made(
  'sealed.key',
  'pkcs8',
  '-topk8',
  '-in',
  own.key,
  '-passout',
  'pass:key-secret',
)
const sealed = file('sealed.pem', text(own.certificate), text(sealedKey))
const exported = ['pkcs12', '-export', '-passout', `pass:${STORE_PASSWORD}`]
const trustStore = made('trust.p12', ...exported, '-nokeys', '-in', authority.certificate)
const pkcs12 = (location, type = 'PKCS12') => ({
  'ssl.keystore.type': type,
  'ssl.keystore.location': location,
  'ssl.keystore.password': STORE_PASSWORD,
})
const inline = (lineEnd) => ({
  'ssl.keystore.location': '',
  'ssl.keystore.key': text(sealedKey).replaceAll('\n', lineEnd),
  'ssl.key.password': 'key-secret',
  'ssl.keystore.certificate.chain': text(own.certificate).replaceAll('\n', lineEnd),
  'ssl.truststore.location': '',
  'ssl.truststore.certificates': text(authority.certificate).replaceAll('\n', lineEnd),
})

/** The same settings serve the broker, and a client through node:tls. */
const serves = test.macro({
  title: (title) => `a store may be ${title}`,
  async exec(t, config) {
    const settings = { ...authority.settings(own), ...config() }
    const broker = await start(t, { ...settings, 'ssl.client.auth': 'required' })
    const options = nodeTlsOptions((name) => settings[name])
    t.true((await greet(broker, undefined, options)).socket.authorized)
  },
})

test('PEM with an encrypted key', serves, () => ({
  'ssl.keystore.location': sealed,
  'ssl.key.password': 'key-secret',
}))
test('PEM with a key in the older format', serves, () => ({
  'ssl.keystore.location': file(
    'ec.pem',
    text(made('ec', 'ec', '-in', own.key)),
    text(own.certificate),
  ),
}))
test('in the settings, with spaces for line ends', serves, () => inline(' '))
test('in the settings, with \\n spelled out', serves, () => inline('\\n'))
test('PKCS#12, for trust too', serves, () => ({
  ...pkcs12(own.pkcs12),
  'ssl.truststore.type': 'pkcs12',
  'ssl.truststore.location': trustStore,
  'ssl.truststore.password': STORE_PASSWORD,
}))
test("PKCS#12 under Kafka's default type", serves, () => pkcs12(own.pkcs12, 'JKS'))
test('PKCS#12 with the ciphers of Java 8', serves, () => {
  const old = ['-keypbe', 'PBE-SHA1-3DES', '-certpbe', 'PBE-SHA1-3DES', '-macalg', 'sha1']
  return pkcs12(made('old.p12', ...exported, ...old, '-in', own.pem))
})
test('of an RSA key', serves, () => pkcs12(authority.issue('rsa', { key: ['rsa:2048'] }).pkcs12))
test('a chain in any order', serves, () => {
  const middle = new Authority(folder, 'middle')
  const issuer = ['-CA', authority.certificate, '-CAkey', join(folder, 'authority.key')]
  const signed = made(
    'middle-signed.crt',
    'x509',
    '-in',
    middle.certificate,
    ...issuer,
    '-ext',
    'basicConstraints',
  )
  return {
    'ssl.keystore.location': file('chain.pem', text(signed), text(middle.issue('leaf').pem)),
  }
})

const stops = test.macro({
  title: (title) => `the start stops at ${title}`,
  async exec(t, config, message) {
    const error = await t.throwsAsync(start(t, config), { name: 'StartError', message })
    t.notRegex(error.message, /-secret|BEGIN/)
  },
})
const at = (location) => ({ 'ssl.keystore.location': location })

test('no key store', stops, at(''), /listener SSL.*no certificate/)
test('a missing file', stops, at(join(folder, 'absent')), /absent\) cannot be read.*ENOENT/)
test('a folder', stops, at(folder), /is not a file/)
test('a file without a key', stops, at(own.certificate), /has no private key/)
test("another's key", stops, at(file('mixed', text(other.key), text(own.certificate))), /belongs/)
test('a key without its password', stops, at(sealed), /ssl\.key\.password is not set/)
test('a wrong key password', stops, { ...at(sealed), 'ssl.key.password': 'x-secret' }, /not open/)
test(
  'a wrong store password',
  stops,
  { ...pkcs12(own.pkcs12), 'listener.name.ssl.ssl.keystore.password': 'x-secret' },
  /does not open with listener\.name\.ssl\.ssl\.keystore\.password/,
)
test('PEM under another type', stops, pkcs12(own.pem, 'JKS'), /Set ssl\.keystore\.type=PEM/)
test('PKCS#12 as PEM', stops, at(own.pkcs12), /set ssl\.keystore\.type=PKCS12/)
test(
  'a JKS file, with the command that converts it',
  stops,
  pkcs12(file('my store.jks', Buffer.from('feedfeed00000002', 'hex')), 'JKS'),
  /keytool -importkeystore -srckeystore '.*my store\.jks' .*store\.p12' -deststoretype PKCS12/,
)
test('a file beside inline text', stops, { ...inline(' '), ...at(own.pem) }, /and so is/)
test('half an inline store', stops, { ...inline(' '), 'ssl.keystore.key': '' }, /Set both/)
test(
  'client auth without a trust store',
  stops,
  { 'ssl.client.auth': 'requested', 'ssl.truststore.location': '' },
  /needs a trust store/,
)
test('an empty trust store', stops, { 'ssl.truststore.location': own.key }, /has no certificate/)
test(
  'a key of a kind that rustls lacks',
  stops,
  at(authority.issue('p521', { key: ['ec', '-pkeyopt', 'ec_paramgen_curve:P-521'] }).pem),
  /P-256 or P-384/,
)
test('old versions only', stops, { 'ssl.enabled.protocols': 'TLSv1.1' }, /allow nothing/)
test(
  'suites for another kind of key',
  stops,
  { 'ssl.cipher.suites': 'TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256' },
  /fits its private key/,
)

test('settings that only Java can honour stop the start', (t) => {
  for (const [name, value] of Object.entries({
    'ssl.provider': 'BCFIPS',
    'ssl.engine.factory.class': 'com.example.Factory',
    'ssl.keystore.type': 'PKCS11',
    'ssl.endpoint.identification.algorithm': 'LDAPS',
    'listener.name.ssl.ssl.trustmanager.algorithm': 'Custom',
    'ssl.client.auth': 'true',
  })) {
    t.true(t.throws(() => BrokerConfig.from({ [name]: value })).message.includes(name))
  }
})

test('a PKCS#12 file that is cut short is an error that names the setting', (t) => {
  const bytes = readFileSync(own.pkcs12)
  for (let length = 0; length < bytes.length; length += 53) {
    const settings = pkcs12(file('cut.p12', bytes.subarray(0, length)))
    t.throws(() => nodeTlsOptions((name) => settings[name]), {
      message: /^ssl\.keystore\.location/,
    })
  }
})

test('without a trust store a listener serves, and a client may skip the host check', async (t) => {
  const far = authority.issue('far', { altNames: ['DNS:far.example'] })
  const broker = await start(t, { ...at(far.pem), 'ssl.truststore.location': '' })
  const greetWith = (more) => {
    const settings = { ...authority.settings(), ...more }
    return greet(
      broker,
      undefined,
      nodeTlsOptions((name) => settings[name]),
    )
  }
  await t.throwsAsync(greetWith({}), { code: 'ERR_TLS_CERT_ALTNAME_INVALID' })
  await t.notThrowsAsync(greetWith({ 'ssl.endpoint.identification.algorithm': '' }))
})
