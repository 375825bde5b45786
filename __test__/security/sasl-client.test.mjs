import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { pathToFileURL } from 'node:url'
import test from 'ava'

import { logIn, LoginError, saslClient, saslClientFrom } from '#dist/security/sasl/client.js'
import { scratchFolder } from '../support/scratch-folder.mjs'

const URL_SETTING = 'sasl.oauthbearer.token.endpoint.url'
const BEARER = 'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required'

const clientOf = (mechanism, settings) => saslClientFrom((name) => settings[name], mechanism)

async function firstMessageOf(client) {
  let message
  await client.authenticate(async (bytes) => {
    message = bytes.toString()
    return Buffer.alloc(0)
  })
  return message
}

async function tokenEndpoint(t, answer) {
  const requests = []
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      requests.push({ body, authorization: request.headers.authorization })
      return answer(response, requests.length)
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const client = clientOf('OAUTHBEARER', {
    [URL_SETTING]: `http://127.0.0.1:${server.address().port}/token`,
    'sasl.jaas.config': `${BEARER} clientId="id" clientSecret="hunter2" scope="a b";`,
  })
  return { client, requests }
}

test('SCRAM refuses a broker that cheats', async (t) => {
  const client = saslClient({ mechanism: 'SCRAM-SHA-256', username: 'a', password: 'b' })
  for (const [challengeTo, message] of [
    [() => 'r=other,s=c2FsdA==,i=4096', /answers another login/],
    [(nonce) => `r=${nonce}x,s=c2FsdA==,i=1`, /asks for 1 SCRAM iterations/],
    [(nonce) => `r=${nonce}x,s=c2FsdA==,i=2000000000`, /SCRAM iterations/],
    [(nonce) => `r=${nonce}x,s=c2FsdA==,i=4096`, /did not prove/],
  ]) {
    const exchange = async (bytes) => {
      const [, nonce] = /^n,,n=a,r=(.+)$/.exec(bytes) ?? []
      return Buffer.from(nonce ? challengeTo(nonce) : `v=${Buffer.alloc(32).toString('base64')}`)
    }
    await t.throwsAsync(client.authenticate(exchange), { instanceOf: LoginError, message })
  }
})

test('a token file is read at each login, and never shown', async (t) => {
  const file = join(scratchFolder(t), 'token')
  const client = clientOf('OAUTHBEARER', {
    [URL_SETTING]: pathToFileURL(file).href,
    'sasl.jaas.config': `${BEARER} extension_pool="p";`,
  })
  await t.throwsAsync(firstMessageOf(client), { instanceOf: LoginError, message: /ENOENT/ })
  writeFileSync(file, 'a.b.c\n')
  t.is(await firstMessageOf(client), 'n,,\x01auth=Bearer a.b.c\x01pool=p\x01\x01')
  writeFileSync(file, '{"token": "hunter2"}')
  t.notRegex((await t.throwsAsync(firstMessageOf(client))).message, /hunter2/)
})

test('logins share a token from an endpoint while it lasts', async (t) => {
  const { client, requests } = await tokenEndpoint(t, (response, count) =>
    response.end(JSON.stringify({ access_token: `t${count}`, expires_in: count > 1 ? '600' : 0 })),
  )
  const tokenOf = async () => /Bearer (\w+)/.exec(await firstMessageOf(client))[1]
  t.deepEqual(await Promise.all([tokenOf(), tokenOf()]), ['t1', 't1'])
  t.deepEqual([await tokenOf(), await tokenOf()], ['t2', 't2'])
  t.deepEqual(requests[0], {
    body: 'grant_type=client_credentials&scope=a+b',
    authorization: `Basic ${btoa('id:hunter2')}`,
  })
})

test("an endpoint's failure is named without its body, and is not kept", async (t) => {
  const answers = [
    [(response) => response.writeHead(401).end('{"error":"invalid_client"}'), /401 and invalid_c/],
    [(response) => response.end('hunter2'), /200 and no access token$/],
    [(response) => response.writeHead(307, { location: '/other' }).end(), /redirect/],
    [(response) => response.end(Buffer.alloc(2 ** 20 + 1)), /has more than 1048576 bytes/],
  ]
  const { client } = await tokenEndpoint(t, (response, count) => answers[count - 1][0](response))
  for (const [, message] of answers) {
    await t.throwsAsync(firstMessageOf(client), { instanceOf: LoginError, message })
  }
})

test('settings that give no login say what is missing', (t) => {
  for (const [mechanism, settings, message] of [
    ['GSSAPI', {}, /is none of PLAIN/],
    ['PLAIN', {}, /needs a user name and a password/],
    ['PLAIN', { 'sasl.jaas.config': 'M required password="hunter2' }, /malformed: [^"]*$/],
    ['SCRAM-SHA-256', { 'sasl.jaas.config': 'M required tokenauth=true;' }, /delegation token/],
    ['OAUTHBEARER', {}, /needs a token/],
    ['OAUTHBEARER', { [URL_SETTING]: 'https://localhost/token' }, /needs both/],
  ]) {
    t.throws(() => clientOf(mechanism, settings), { message })
  }
})

test('a login is renewed after half its session, but no sooner than a broker allows', async (t) => {
  const client = { mechanism: 'PLAIN', authenticate: (exchange) => exchange(Buffer.alloc(1)) }
  const renewAfter = async (sessionLifetimeMs) =>
    (await logIn(client, async () => ({ errorCode: 0, sessionLifetimeMs }))).renewAfterMs
  t.deepEqual(await Promise.all([0, 1500, 60_000].map(renewAfter)), [Infinity, 1000, 30_000])
})
