import test from 'ava'
import { ApiVersionsApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { logInPlain } from '../support/plain-login.mjs'
import { setQuotas } from '../support/quotas.mjs'
import { batchOf, produceRequest } from '../support/requests.mjs'
import { PASSWORDS, PLAIN_MODULE } from '../support/sasl.mjs'

const LOGINS = { ...PASSWORDS, ANONYMOUS: 'anonymous-secret' }
const USERS = Object.entries(LOGINS).map(([name, word]) => `user_${name}="${word}"`)
const CONFIG = {
  listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
  'sasl.enabled.mechanisms': 'PLAIN',
  'listener.name.sasl_plaintext.plain.sasl.jaas.config': `${PLAIN_MODULE} required ${USERS.join(' ')};`,
  // At 1 byte a second, a burst is 3,600 bytes.
  'quota.window.num': 2,
  'quota.window.size.seconds': 3600,
}

const logIn = (client, user) => logInPlain(client, user, LOGINS[user])

async function start(t, entity, quotas) {
  const broker = await startTestBroker(t, { topics: { t: { partitions: 1 } }, config: CONFIG })
  await setQuotas(await logIn(await broker.connect(), 'alice'), entity, quotas)
  /** Writes more than half a burst, on a new connection. */
  const isThrottled = async (user, clientId) => {
    const client = await logIn(await broker.connect(), user)
    const request = produceRequest('t', batchOf(['x'.repeat(2500)]))
    return (await client.send(ProduceApi, 12, request, { clientId })).throttleTimeMs > 0
  }
  return { broker, isThrottled }
}

test('each user has the default to itself, whatever client ids it invents', async (t) => {
  const { isThrottled } = await start(t, { user: null }, { producer_byte_rate: 1 })
  t.false(await isThrottled('alice', 'one'))
  t.false(await isThrottled('bob', 'one'))
  t.true(await isThrottled('alice', 'two'))
})

test('a user who has logged in as ANONYMOUS is held to quotas too', async (t) => {
  const { isThrottled } = await start(t, { user: null }, { producer_byte_rate: 1 })
  t.false(await isThrottled('ANONYMOUS', 'one'))
  t.true(await isThrottled('ANONYMOUS', 'one'))
})

test("a client id's quota is shared by all users", async (t) => {
  const { isThrottled } = await start(t, { 'client-id': 'etl' }, { producer_byte_rate: 1 })
  t.false(await isThrottled('alice', 'etl'))
  t.true(await isThrottled('bob', 'etl'))
})

test('requests before a login use no quota, and those after it do', async (t) => {
  const { broker } = await start(t, { 'client-id': 'etl' }, { request_percentage: 1e-12 })
  const client = await broker.connect()
  const pauseMs = async () =>
    (await client.send(ApiVersionsApi, 2, {}, { clientId: 'etl' })).throttleTimeMs
  t.is(await pauseMs(), 0)
  await logIn(client, 'bob')
  t.true((await pauseMs()) > 0)
  const neighbour = await logIn(await broker.connect(), 'bob')
  t.is((await neighbour.send(ApiVersionsApi, 2)).throttleTimeMs, 0)
})
