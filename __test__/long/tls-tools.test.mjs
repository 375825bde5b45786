// Stores and commands as Kafka's operators have them: keytool's files, and kafka-configs.

import { exec, execFile } from 'node:child_process'
import { X509Certificate } from 'node:crypto'
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'

import test from 'ava'

import { STORE_PASSWORD } from '#scripts/certificates.js'
import { toolAt } from '../interop/tools/tool.mjs'
import { certificatesFor } from '../support/tls.mjs'

const { folder, authority, own, start, greet } = certificatesFor(test)

const keytool = (...args) =>
  promisify(execFile)('keytool', [...args, '-noprompt', '-storepass', STORE_PASSWORD])

test("keytool's stores serve, and its JKS file after the command that the error gives", async (t) => {
  const [jks, trust] = [join(folder, 'my keys.jks'), join(folder, 'trust.jks')]
  const names = ['-dname', 'CN=localhost', '-ext', 'SAN=ip:127.0.0.1']
  await keytool(
    '-genkeypair',
    '-keyalg',
    'RSA',
    ...names,
    '-storetype',
    'JKS',
    '-keystore',
    jks,
    '-keypass',
    STORE_PASSWORD,
  )
  // Whatever its name, this one is PKCS#12.
  await keytool('-importcert', '-file', authority.certificate, '-keystore', trust)
  const settings = (location) => ({
    'ssl.client.auth': 'required',
    'ssl.keystore.type': 'JKS',
    'ssl.keystore.location': location,
    'ssl.keystore.password': STORE_PASSWORD,
    'ssl.truststore.type': 'JKS',
    'ssl.truststore.location': trust,
    'ssl.truststore.password': STORE_PASSWORD,
  })
  const { message } = await t.throwsAsync(start(t, settings(jks)))
  const passwords = `-srcstorepass ${STORE_PASSWORD} -deststorepass ${STORE_PASSWORD}`
  await promisify(exec)(`${message.split('`')[1]} ${passwords}`)
  const broker = await start(t, settings(join(folder, 'my keys.p12')))
  const { stdout: ca } = await keytool('-exportcert', '-rfc', '-keystore', jks)
  t.true((await greet(broker, own, { ca })).socket.authorized)
})

test('kafka-configs reloads a key store', async (t) => {
  const [store, properties] = [join(folder, 'live.pem'), join(folder, 'client.properties')]
  copyFileSync(own.pem, store)
  const broker = await start(t, { 'ssl.keystore.location': store, 'node.id': 1 })
  const settings = { 'security.protocol': 'SSL', ...authority.settings() }
  writeFileSync(
    properties,
    Object.entries(settings)
      .map((pair) => `${pair.join('=')}\n`)
      .join(''),
  )
  const tool = toolAt(t, 'org.apache.kafka.tools.ConfigCommand', broker.address)
  const alter = (location) =>
    `--command-config ${properties} --entity-type brokers --entity-name 1 --alter ` +
    `--add-config listener.name.ssl.ssl.keystore.location=${location}`
  const renewed = authority.issue('renewed', { subject: '/CN=broker' })
  t.regex(await tool.fail(alter(renewed.pem)), /cannot change while the broker runs/)
  copyFileSync(renewed.pem, store)
  t.regex(await tool.run(alter(store)), /Completed updating config/)
  const { raw } = (await greet(broker)).socket.getPeerCertificate()
  t.deepEqual(raw, new X509Certificate(readFileSync(renewed.certificate)).raw)
})
