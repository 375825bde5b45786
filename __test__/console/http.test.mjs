import { X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { copyFileSync, readFileSync } from 'node:fs'
import { connect } from 'node:net'
import { connect as connectTls } from 'node:tls'

import test from 'ava'

import { BrokerConfig } from '#dist/config/broker-config.js'
import { admit } from '#dist/console/front/browser.js'
import { Clients } from '#dist/console/service/clients.js'
import { openConsole } from '#dist/console/site.js'
import { HTTP_LIMITS } from '#dist/server/http/listener.js'

import { allow, createAcls, STANDARD_AUTHORIZER } from '../support/acls.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { certificatesFor } from '../support/tls.mjs'
import { until } from '../support/until.mjs'
import { CONSOLE_SETTINGS, Page, startConsole } from './rig.mjs'

const { authority, own } = certificatesFor(test)

test.serial(
  'its thread starts with the first call, may fail, and ends with the broker',
  async (t) => {
    const threads = []
    const note = (worker) => threads.push(worker)
    process.on('worker', note)
    t.teardown(() => process.off('worker', note))
    const { broker, page } = await startConsole(t, { topics: { t: {} } })
    t.is((await page.request('/')).status, 200)
    t.is(threads.length, 0)

    const query = { topic: 't', start: { at: 'tail' } }
    const { cursor } = await page.call('records', query)
    const fetches = () => broker.server.metrics().RequestQueueTimeMs.Fetch?.count
    const waiting = page.failure('records', { ...query, cursor })
    await until(fetches)
    await threads[0].terminate()
    t.regex(await waiting, /^unavailable/)
    t.like(await page.call('topics'), { total: 1 })

    await broker.kill()
    t.deepEqual(
      threads.map(({ threadId }) => threadId),
      [-1, -1],
    )
  },
)

test('other sites, other names and bad requests are refused by cause', async (t) => {
  const { page } = await startConsole(t)
  const { headers, body } = await page.request('/?x=1')
  t.regex(body, /<script/)
  t.regex(
    headers['content-security-policy'],
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  )
  for (const path of [
    '/../site.js',
    '/..%2fsite.js',
    '/site.js',
    '//app.js',
    `/${'a'.repeat(999)}.js`,
  ]) {
    t.is((await page.request(path)).status, 404, path)
  }

  for (const host of ['localhost:1', '[::1]:1'])
    t.is((await page.post('session', {}, { host })).status, 200)
  for (const host of [
    'evil.example',
    'localhost.evil.example',
    '127.0.0.1.evil.example',
    'a@localhost',
  ]) {
    t.regex(await page.failure('topics', {}, { host }), /^forbidden.*klamm\.console\.hosts/, host)
    t.is((await page.request('/', { headers: { host } })).status, 403)
    t.is((await page.request('/healthz', { headers: { host } })).status, 200)
  }
  t.is((await page.post('topics', {}, { origin: `http://${page.address}` })).status, 200)
  for (const origin of ['http://evil.example', 'http://127.0.0.1:1', 'null']) {
    t.regex(await page.failure('topics', {}, { origin }), /^forbidden.*no requests from/, origin)
  }
  for (const name of ['forwarded', 'via', 'x-real-ip', 'x-forwarded-for', 'x-forwarded-proto']) {
    const failure = await page.failure('topics', {}, { [name]: '127.0.0.1' })
    t.regex(failure, /^forbidden.*this machine/, name)
  }
  t.regex(await page.failure('topics', {}, { 'content-type': 'text/plain' }), /^invalid.*json/)
  t.is((await page.request('/api/topics')).status, 400)

  for (const [route, request, pattern] of [
    ['constructor', {}, /^not-found: There is no route/],
    ['topics', '{', /^invalid: The request is not JSON/],
    ['topics', 'null', /^invalid: The request must be an object/],
    ['topics', { limt: 1 }, /^invalid: The field "limt" is unknown/],
    ['topics', { limit: 501 }, /^invalid: The field "limit" .* from 1 to 500/],
    ['topic', {}, /^invalid: The field "topic" is missing/],
    ['group', { groupId: '€'.repeat(20_000) }, /^invalid: The field "groupId"/],
    ['produce', { topic: 't', key: '!', value: null }, /^invalid: The field "key" .* base64/],
    ['login', { mechanism: 'PLAIN', username: 'a', password: 'b' }, /^invalid: .* takes no login/],
    ['topics', { filter: 'x'.repeat(5 << 20) }, /^too-large/],
    ['login', '['.repeat(1 << 18), /^too-large: A login/],
  ]) {
    t.regex(await page.failure(route, request), pattern)
  }
})

test('a console that is full leaves the probes their connections', async (t) => {
  const { page } = await startConsole(t)
  const [host, port] = page.address.split(':')
  const unfinished = `POST /api/topics HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n`
  const sockets = Array.from({ length: HTTP_LIMITS.siteRequests }, () =>
    connect(Number(port), host),
  )
  for (const socket of sockets) socket.on('error', () => {}).write(unfinished)
  await until(async () => (await page.request('/')).status === 429)
  t.is((await page.request('/readyz')).status, 200)
  t.regex((await page.request('/metrics')).body, /klamm_ready 1/)
  for (const socket of sockets) socket.destroy()
  await until(async () => (await page.request('/')).status === 200)
})

test('off, the listener serves the metrics and the probes alone', async (t) => {
  const { page } = await startConsole(t, { config: { 'klamm.console': 'off' } })
  for (const path of ['/', '/app.js', '/api/session']) t.is((await page.request(path)).status, 404)
  t.is((await page.request('/readyz')).status, 200)
})

test("it serves HTTPS, reaches brokers over TLS, and never shows the broker's certificate", async (t) => {
  const config = {
    ...CONSOLE_SETTINGS,
    ...authority.settings(own),
    listeners: 'SSL://127.0.0.1:0',
    'ssl.client.auth': 'requested',
    'klamm.http.tls': true,
    'authorizer.class.name': STANDARD_AUTHORIZER,
    'super.users': 'User:CN=broker',
  }
  const cluster = await startTestCluster(t, { brokers: 2, config, openConsole, topics: { t: {} } })
  const broker = cluster.broker(1)
  const page = new Page(broker.server.httpAddress, { ca: readFileSync(authority.certificate) })
  t.like(await page.call('topics'), { total: 0 })
  t.regex(await page.failure('figures'), /^denied/)
  t.regex(await page.failure('topics', {}, { origin: `http://${page.address}` }), /^forbidden/)

  const admin = await broker.connect(broker.address, { tls: authority.nodeOptions(own) })
  await createAcls(admin, [allow('ANONYMOUS', 'DESCRIBE', 'CLUSTER')])
  await until(() => cluster.image.acls.size === 1)
  await until(async () => (await page.post('figures')).json.brokers?.length === 2)

  // One that never finishes its handshake must not hold up the stop.
  const [host, port] = page.address.split(':')
  const silent = connect(Number(port), host).on('error', () => {})
  await once(silent, 'connect')
  await broker.kill()
})

test("where a listener's host is a name, only the broker's own certificate may answer", async (t) => {
  const config = { ...authority.settings(own), listeners: 'SSL://127.0.0.1:0' }
  const { broker } = await startConsole(t, { config })
  const bound = { host: 'localhost', port: broker.server.listeners[0].port }
  const clients = new Clients({ advertised: bound, bound })
  const reach = async (certificate) => {
    const identity = {}
    const trust = { own: [String(new X509Certificate(readFileSync(certificate)))] }
    await clients.use(identity, { trust, deadlineMs: 30_000 }, async () => {})
    clients.closeIdle(identity)
  }
  await reach(own.certificate)
  await t.throwsAsync(reach(authority.certificate), { message: /not this broker's/ })
})

test('HTTPS takes a renewed certificate', async (t) => {
  const [old, renewed] = ['old', 'renewed'].map((name) =>
    authority.issue(name, { subject: '/CN=console' }),
  )
  const config = { ...authority.settings(old), 'klamm.http.tls': true }
  const { broker, page } = await startConsole(t, { config })
  const [host, port] = page.address.split(':')
  const isServed = async ({ certificate }) => {
    const socket = connectTls({ host, port: Number(port), ca: readFileSync(authority.certificate) })
    await once(socket, 'secureConnect')
    const { raw } = socket.getPeerCertificate()
    socket.destroy()
    return raw.equals(new X509Certificate(readFileSync(certificate)).raw)
  }
  t.true(await isServed(old))
  copyFileSync(renewed.pem, old.pem)
  broker.server.advanceTimers(5000)
  await until(() => isServed(renewed))
})

test('a peer beyond loopback is private only over TLS, whatever its headers say', (t) => {
  const config = BrokerConfig.from({
    listeners: 'PLAINTEXT://:9092',
    'klamm.http.listener': ':9404',
    'klamm.console': 'full',
  })
  const headers = { host: 'localhost', origin: 'https://localhost', 'x-forwarded-proto': 'https' }
  const socket = { remoteAddress: '::ffff:192.0.2.7' }
  t.like(admit({ headers, socket }, config), {
    address: '192.0.2.7',
    isLocal: false,
    isPrivate: false,
  })
  t.like(admit({ headers, socket: { ...socket, encrypted: true } }, config), {
    isLocal: false,
    isPrivate: true,
  })
  t.like(
    admit(
      { headers: { host: 'localhost' }, socket: { remoteAddress: '::ffff:127.0.0.1' } },
      config,
    ),
    { isLocal: true },
  )
})
