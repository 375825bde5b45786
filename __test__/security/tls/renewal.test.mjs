import { X509Certificate } from 'node:crypto'
import { copyFileSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'
import * as apis from '#dist/protocol/generated/apis.js'
import { Authority } from '#scripts/certificates.js'
import { HTTP, scrape } from '../../metrics/scrape.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { certificatesFor } from '../../support/tls.mjs'
import { until } from '../../support/until.mjs'

const { folder, authority, own, start, greet, issueExpired } = certificatesFor(test)
const subject = '/CN=broker'
const renewed = authority.issue('renewed', { subject, days: 90 })
const nextAuthority = new Authority(folder, 'next')
const foreign = nextAuthority.issue('foreign', { subject })
const KEY_STORE = 'listener.name.ssl.ssl.keystore.location'
const TRUST_STORE = 'listener.name.ssl.ssl.truststore.location'
const parsed = ({ certificate }) => new X509Certificate(readFileSync(certificate))

async function startRenewable(t, config = {}) {
  const [keyStore, trustStore] = ['keys', 'trust'].map((name) => join(scratchFolder(t), name))
  copyFileSync(own.pem, keyStore)
  copyFileSync(authority.certificate, trustStore)
  const broker = await start(t, { [KEY_STORE]: keyStore, [TRUST_STORE]: trustStore, ...config })
  const admin = await greet(broker, own)
  const alter = async (name, value, { api = apis.IncrementalAlterConfigsApi, ...more } = {}) => {
    const { resourceName = String(broker.server.config.nodeId), validateOnly = false } = more
    const resources = [{ resourceType: 4, resourceName, configs: [{ name, value }] }]
    return (await admin.send(api, 1, { resources, validateOnly })).responses[0]
  }
  const serves = async (identity) => {
    const { socket } = await greet(broker, own)
    return socket.getPeerCertificate().raw.equals(parsed(identity).raw)
  }
  const untilLogged = (message) =>
    until(() => {
      broker.server.advanceTimers(5000)
      return broker.logs.find(({ msg }) => msg === message)
    }, 20)
  return { broker, admin, keyStore, trustStore, alter, serves, untilLogged }
}

test('a changed file is loaded, a bad one is not, and open connections stay', async (t) => {
  const { broker, admin, keyStore, serves, untilLogged } = await startRenewable(t, HTTP)
  const series = 'klamm_tls_certificate_expiry_timestamp_seconds{listener="SSL"}'
  const expiry = async () => (await scrape(broker.server.httpAddress))[series] * 1000
  t.is(await expiry(), Date.parse(parsed(own).validTo))

  writeFileSync(keyStore, readFileSync(renewed.key))
  t.regex((await untilLogged('Kept the old TLS stores')).cause, /no certificate that belongs/)
  t.true(await serves(own))

  // As Kubernetes swaps a secret.
  symlinkSync(renewed.pem, `${keyStore}.new`)
  renameSync(`${keyStore}.new`, keyStore)
  await untilLogged('Loaded the TLS stores again')
  t.true(await serves(renewed))
  t.is(await expiry(), Date.parse(parsed(renewed).validTo))
  t.like(await admin.send(apis.ApiVersionsApi, 0), { errorCode: 0 })
  t.is(broker.logs.filter(({ level }) => level === 'error').length, 1)
})

for (const api of [apis.AlterConfigsApi, apis.IncrementalAlterConfigsApi]) {
  test(`${api.name} with the same location reloads at once`, async (t) => {
    const { keyStore, alter, serves } = await startRenewable(t)
    copyFileSync(renewed.pem, keyStore)
    t.like(await alter(KEY_STORE, keyStore, { api }), { errorCode: 0 })
    t.true(await serves(renewed))
  })
}

test('no request makes the broker open another path, or change a setting', async (t) => {
  const { keyStore, alter, serves } = await startRenewable(t)
  for (const refused of [
    alter(KEY_STORE, renewed.pem),
    alter(TRUST_STORE, nextAuthority.certificate),
    alter('ssl.keystore.location', keyStore),
    alter('listener.name.other.ssl.keystore.location', keyStore),
    alter('listener.name.ssl.ssl.client.auth', 'none'),
    alter(KEY_STORE, keyStore, { resourceName: '' }),
    alter(KEY_STORE, keyStore, { resourceName: '77' }),
  ]) {
    t.like(await refused, { errorCode: ErrorCode.INVALID_REQUEST })
  }
  t.true(await serves(own))
})

test('a renewal that would lock others out is refused', async (t) => {
  const { keyStore, alter, serves } = await startRenewable(t)
  for (const [identity, reason] of [
    [authority.issue('renamed'), /ssl\.allow\.dn\.changes/],
    [authority.issue('narrow', { subject, altNames: ['IP:127.0.0.1'] }), /lacks DNS:localhost/],
    [foreign, /would not accept this broker's own/],
    [await issueExpired('late', { subject }), /valid only from/],
  ]) {
    copyFileSync(identity.pem, keyStore)
    for (const validateOnly of [true, false]) {
      t.regex((await alter(KEY_STORE, keyStore, { validateOnly })).errorMessage, reason)
    }
  }
  t.true(await serves(own))
})

test('other names are taken where the settings allow them', async (t) => {
  const allowed = { 'ssl.allow.dn.changes': true, 'ssl.allow.san.changes': true }
  const { keyStore, alter, serves } = await startRenewable(t, allowed)
  const identity = authority.issue('moved', { altNames: ['IP:127.0.0.1'] })
  copyFileSync(identity.pem, keyStore)
  t.like(await alter(KEY_STORE, keyStore), { errorCode: 0 })
  t.true(await serves(identity))
})

test('a new trust store decides who may connect', async (t) => {
  const { broker, trustStore, alter } = await startRenewable(t, { 'ssl.client.auth': 'required' })
  await t.throwsAsync(greet(broker, foreign))
  writeFileSync(trustStore, readFileSync(nextAuthority.certificate), { flag: 'a' })
  t.like(await alter(TRUST_STORE, trustStore), { errorCode: 0 })
  await t.notThrowsAsync(greet(broker, foreign))
  copyFileSync(authority.certificate, trustStore)
  t.like(await alter(TRUST_STORE, trustStore), { errorCode: 0 })
  await t.throwsAsync(greet(broker, foreign))
})
