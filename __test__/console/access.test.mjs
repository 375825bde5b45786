// The console gives a user no more than the Kafka port would.
import test from 'ava'

import { SESSION_LIMITS, Sessions } from '#dist/console/service/sessions.js'
import { AwaitedMembersApi, BrokerFiguresApi } from '#dist/protocol/console-apis.js'
import { DeleteAclsApi } from '#dist/protocol/generated/apis.js'

import { GUARDED_SETTINGS } from '../apis/access/rig.mjs'
import { commit, everything } from '../apis/groups/group-requests.mjs'
import { aclFilter, allow, createAcls, deny, STANDARD_AUTHORIZER } from '../support/acls.mjs'
import { ConnectionClosedError } from '../support/client.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { MECHANISMS, PASSWORDS, Provider, saslSettings, SCRAM_USERS } from '../support/sasl.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { transactionalProducer } from '../support/transactions.mjs'
import { base64, Page, startConsole, valuesIn } from './rig.mjs'

const topic = 'secret-topic'
const groupId = 'secret-group'
const ALICE = { mechanism: 'PLAIN', username: 'alice', password: PASSWORDS.alice }
const REMOTE = { 'x-forwarded-for': '192.0.2.7' }

const READS = {
  brokerSettings: { brokerId: 1 },
  figures: {},
  topic: { topic },
  topicSettings: { topic },
  records: { topic, start: { at: 'oldest' } },
  record: { topic, partition: 0, offset: 0 },
  group: { groupId },
  groupMembers: { groupId },
  groupOffsets: { groupId },
}
const LISTS = { cluster: {}, partitions: {}, topics: { includeInternal: true }, groups: {} }
const CHANGES = {
  createTopic: { topic: 'new' },
  deleteTopic: { topic, topicId: '' },
  alterTopicSettings: { topic, edits: { 'retention.ms': '1' } },
  produce: { topic, key: null, value: base64('x') },
  resetOffsets: { groupId, target: { to: 'earliest' }, isDryRun: false },
  deleteGroup: { groupId },
}

/** The first listener is the brokers' own. It has no login, and its user may do everything. */
async function startGuarded(t, config) {
  const topics = { [topic]: {} }
  const { broker, page } = await startConsole(t, {
    topics,
    config: { ...GUARDED_SETTINGS, ...config },
  })
  const admin = await broker.connect()
  await produce(admin, topic, batchOf(['secret-value']))
  const setAcls = async (...acls) => {
    await admin.send(DeleteAclsApi, 3, { filters: [aclFilter()] })
    await createAcls(admin, acls)
  }
  return { broker, page, admin, setAcls }
}

test('without a login nothing is served, and without rights nothing is shown', async (t) => {
  const { broker, page, admin, setAcls } = await startGuarded(t)
  await commit(admin, 1, { groupId, name: topic })
  const stateOf = async () => [broker.server.metadata.image.topics(), await everything(admin)]
  const before = await stateOf()
  t.like(await page.call('session'), {
    user: null,
    listenerName: 'SASL_PLAINTEXT',
    mechanisms: ['PLAIN'],
  })
  for (const [route, request] of Object.entries({ ...READS, ...LISTS, ...CHANGES })) {
    t.regex(await page.failure(route, request), /^login-required/, route)
  }

  t.like(await page.call('login', ALICE), { user: 'alice' })
  for (const [route, request] of Object.entries({ ...READS, ...CHANGES })) {
    t.regex(await page.failure(route, request), /^(denied|not-found)/, route)
  }
  for (const [route, request] of Object.entries(LISTS)) {
    t.notRegex(JSON.stringify(await page.call(route, request)), /secret|__consumer/, route)
  }
  t.notRegex(await page.failure('group', { groupId: 'secret-grou' }), /secret-group/)
  t.deepEqual(await stateOf(), before)

  await setAcls(allow('alice', 'DESCRIBE', 'TOPIC', topic))
  t.like(await page.call('topic', { topic }), { records: 1, sizeBytes: null })
  for (const route of ['records', 'record'])
    t.regex(await page.failure(route, READS[route]), /^denied.*Read/)
  await setAcls(allow('alice', 'READ', 'TOPIC', topic), allow('alice', 'DESCRIBE', 'CLUSTER'))
  t.deepEqual(valuesIn(await page.call('records', READS.records)), ['secret-value'])
  t.like(await page.call('figures'), { brokers: [{ brokerId: 1 }] })
  t.like(await page.call('groups'), { rows: [{ groupId, memberCount: null, lag: null }] })
  t.regex(await page.failure('produce', CHANGES.produce), /^denied.*Write/)

  const producer = await transactionalProducer(admin, 'secret-id')
  await producer.send(topic, ['open'])
  await setAcls(allow('alice', 'READ', 'TOPIC', topic), allow('alice', 'DESCRIBE', 'GROUP', '*'))
  const [, open] = (await page.call('group', { groupId })).findings
  t.like(open, { kind: 'open-transaction', transactionalId: null })
  t.notRegex(open.message, /secret-id/)
})

test('each mechanism logs in, and a session is a cookie that a logout ends', async (t) => {
  const provider = new Provider()
  const { broker, page } = await startConsole(t, {
    config: {
      listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
      ...saslSettings(['SASL_PLAINTEXT'], provider.publish(scratchFolder(t))),
      'klamm.initial.users': SCRAM_USERS.join(),
    },
  })
  const token = provider.token()
  for (const mechanism of MECHANISMS) {
    const login = mechanism === 'OAUTHBEARER' ? { mechanism, token } : { ...ALICE, mechanism }
    const { json, headers } = await page.post('login', login)
    t.is(json.user, 'alice')
    t.regex(headers['set-cookie'][0], /^klamm-\w{12}=[\w-]{43}; HttpOnly; SameSite=Strict$/)
    t.like(await page.call('topics'), { total: 0 })
  }
  const { body } = await page.post('brokerSettings', { brokerId: 1 })
  t.regex(body, /sasl\.jaas\.config/)

  const copy = new Page(page.address, { headers: { cookie: `other=1; ${page.cookie}` } })
  t.like(await copy.call('session'), { user: 'alice' })
  t.like(await page.call('logout'), { user: null })
  t.regex(await copy.failure('topics'), /^login-required/)

  const wrong = { ...ALICE, password: 'wrong-secret' }
  const failures = await Promise.all([1, 2, 3, 4, 5, 6].map(() => page.failure('login', wrong)))
  t.deepEqual([...new Set(failures.map((text) => text.split(':')[0]))].toSorted(), [
    'busy',
    'login-failed',
  ])
  failures.push(
    await page.failure('login', { ...ALICE, username: 'bob\0bob' }),
    await page.failure('login', { ...ALICE, password: ['wrong-secret'] }),
    await page.failure('login', '{"password":wrong-secret}'),
    await page.failure('login', '"wrong-secret"'),
  )
  const said = JSON.stringify([body, failures, broker.logs])
  t.false(said.includes('-secret') || said.includes(token))
})

test('a password is not taken from a page that came over a network in the clear', async (t) => {
  const config = { 'klamm.console': 'full', 'klamm.console.hosts': 'Kafka.Example' }
  const { page } = await startGuarded(t, config)
  const via = (origin) => new Page(page.address, { headers: { host: 'kafka.example', origin } })
  const [clear, secure] = [via('http://kafka.example'), via('https://kafka.example')]
  t.regex((await clear.call('session')).loginRefusal, /over TLS/)
  t.regex(await clear.failure('login', ALICE, { 'x-forwarded-proto': 'https' }), /^forbidden.*TLS/)
  t.regex((await secure.post('login', ALICE)).headers['set-cookie'][0], /; Secure$/)
  await secure.call('topics')
  t.regex(await clear.failure('topics', {}, { cookie: secure.cookie }), /^login-required/)
})

test('an ACL that names a host never serves a browser on another machine', async (t) => {
  const config = {
    'klamm.console': 'full',
    'authorizer.class.name': STANDARD_AUTHORIZER,
    'allow.everyone.if.no.acl.found': true,
  }
  const { broker, page } = await startConsole(t, { topics: { [topic]: {} }, config })
  const admin = await broker.connect()
  const remote = new Page(page.address, { headers: REMOTE })
  await createAcls(admin, [allow('bob', 'READ', 'GROUP', 'g', '192.0.2.1')])
  await remote.call('records', READS.records)
  for (const acl of [
    allow('ANONYMOUS', 'READ', 'TOPIC', topic, '127.0.0.1'),
    deny('*', 'READ', 'GROUP', 'g', '192.0.2.7'),
  ]) {
    await createAcls(admin, [acl])
    await page.call('records', READS.records)
    t.regex(await remote.failure('records', READS.records), /^forbidden.*names a host/)
    await admin.send(DeleteAclsApi, 3, { filters: [aclFilter()] })
  }
})

test('read-only changes nothing, and no look creates a topic or a group', async (t) => {
  const { broker, page } = await startConsole(t, { config: { 'klamm.console': 'read-only' } })
  t.like(await page.call('session'), { user: 'ANONYMOUS', isReadOnly: true, mechanisms: [] })
  for (const [route, request] of Object.entries(CHANGES)) {
    t.regex(await page.failure(route, request), /^read-only/, route)
  }
  for (const [route, request] of Object.entries({ ...READS, ...LISTS })) {
    const { status } = await page.post(route, request)
    t.is(status, request.topic || request.groupId ? 404 : 200, route)
  }
  t.regex(
    await page.failure('resetOffsets', { ...CHANGES.resetOffsets, isDryRun: true }),
    /^not-found/,
  )
  t.deepEqual(broker.server.metadata.image.topics(), [])
})

test("a malformed request of the console's own APIs costs its connection, and no more", async (t) => {
  const { broker, page } = await startConsole(t)
  const withBody = (api, ...bytes) => ({
    ...api,
    codec: { ...api.codec, encodeRequest: (writer) => bytes.forEach((one) => writer.int8(one)) },
  })
  for (const [api, version] of [
    [BrokerFiguresApi, 1],
    [AwaitedMembersApi, -1],
    [withBody(AwaitedMembersApi), 0],
    [withBody(AwaitedMembersApi, -1, -1), 0],
    [withBody(AwaitedMembersApi, 127, -1, 0), 0],
  ]) {
    const client = await broker.connect()
    await t.throwsAsync(client.send(api, version, {}), { instanceOf: ConnectionClosedError })
  }
  t.like(await page.call('figures'), { brokers: [{ brokerId: 1 }] })
})

test('sessions end when idle or old, and their number is bounded', (t) => {
  let nowMs = 0
  const ended = []
  const sessions = new Sessions(
    ({ name }) => ended.push(name),
    () => nowMs,
  )
  const [idle, busy] = [sessions.open({ name: 'idle' }), sessions.open({ name: 'busy' })]
  for (; nowMs <= SESSION_LIMITS.lifeMs; nowMs += SESSION_LIMITS.idleMs)
    t.truthy(sessions.userOf(busy))
  t.deepEqual([sessions.userOf(idle), sessions.userOf(busy)], [undefined, undefined])
  sessions.sweep()
  t.deepEqual(ended, ['idle', 'busy'])

  const own = Array.from({ length: SESSION_LIMITS.sessionsOfUser + 1 }, () =>
    sessions.open({ name: 'a' }),
  )
  t.deepEqual(own.map((secret) => sessions.userOf(secret) !== undefined).lastIndexOf(false), 0)
  for (let n = SESSION_LIMITS.sessionsOfUser; n < SESSION_LIMITS.sessions; n++)
    sessions.open({ name: `${n}` })
  t.throws(() => sessions.open({ name: 'late' }), { code: 'busy' })
})
