// What a client sees of logins. The long tests run the same suite against Kafka 4.4.

import { ApiVersionsApi, ProduceApi, SaslHandshakeApi } from '#dist/protocol/generated/apis.js'

import {
  bearerMessage,
  inSeconds,
  MECHANISMS,
  plainMessage,
  Provider,
  saslSettings,
  scramClient,
  unsignedToken,
  UNSECURED_VALIDATOR,
  OAUTH_MODULE,
} from '../../support/sasl.mjs'
import { CLOSED, talkTo } from './talk.mjs'

export const SESSION_MS = 3000
/** On BRIEF a login lasts for SESSION_MS, and UNSIGNED takes unsigned tokens. */
export const LISTENERS = ['USUAL', 'BRIEF', 'UNSIGNED']

const FAILED = 'SASL_AUTHENTICATION_FAILED'
const INVALID_TOKEN = '{"status":"invalid_token"}'
const WRONG_PASSWORD = `${FAILED}: Authentication failed: Invalid username or password`
const ANOTHER_USER = `${FAILED}: Authentication failed: Client requested an authorization id that is different from username`
const SCRAM = 'SCRAM-SHA-256'

const invalid = (mechanism, during = 'authentication') =>
  `${FAILED}: Authentication failed during ${during} due to invalid credentials with SASL mechanism ${mechanism}`

export function suiteSettings(keysUrl) {
  const protocols = LISTENERS.map((name) => `${name}:SASL_PLAINTEXT`)
  const unsigned = 'listener.name.unsigned.oauthbearer'
  return {
    ...saslSettings(LISTENERS, keysUrl),
    'listener.security.protocol.map': `PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,${protocols.join()}`,
    'inter.broker.listener.name': 'PLAINTEXT',
    'listener.name.brief.connections.max.reauth.ms': SESSION_MS,
    [`${unsigned}.sasl.server.callback.handler.class`]: UNSECURED_VALIDATOR,
    [`${unsigned}.sasl.jaas.config`]: `${OAUTH_MODULE} required unsecuredValidatorRequiredScope="read" unsecuredLoginStringClaim_sub="broker";`,
  }
}

/** `world` gives `{ addresses, provider, letPass(ms) }`, with an address for each listener. */
export function loginSuite(test, world) {
  const open = (t, listener = 'USUAL') => talkTo(t, world().addresses[listener])
  const bearer = (claims, header) => bearerMessage(world().provider.token(claims, header))
  const logIn = (talk, mechanism, user = 'alice', handshakeVersion = 1) => {
    if (mechanism.startsWith('SCRAM')) return talk.scram(mechanism, user, { handshakeVersion })
    const message = mechanism === 'PLAIN' ? plainMessage(user) : bearer({ sub: user })
    return talk.begin(mechanism, message, handshakeVersion)
  }
  /** Each first message gets its answer, and then the broker hangs up. */
  const refusals = async (t, mechanism, answers) => {
    for (const [message, answer] of answers) {
      const talk = await open(t)
      t.is(await talk.begin(mechanism, message), answer, JSON.stringify(message))
      t.is(await talk.next(), CLOSED)
    }
  }

  for (const mechanism of MECHANISMS) {
    test(`${mechanism} logs in with each version of SaslAuthenticate`, async (t) => {
      for (const version of [0, 1, 2]) {
        const talk = Object.assign(await open(t), { version })
        t.is(await talk.ask(ApiVersionsApi, 0), 'NONE')
        t.is(await logIn(talk, mechanism), '')
        t.is(talk.last.errorMessage, '')
        const hasLifetime = mechanism === 'OAUTHBEARER' && version > 0
        t.is(Math.round(talk.last.sessionLifetimeMs / 60_000), hasLifetime ? 60 : 0)
        t.is(await talk.work(), 'NONE')
      }
    })

    test(`${mechanism} logs in with bare messages, and requests follow as usual`, async (t) => {
      const talk = await open(t)
      t.is(await logIn(talk, mechanism, 'alice', 0), '')
      t.is(await talk.work(), 'NONE')
    })

    test(`${mechanism} renews a login, but not as another user`, async (t) => {
      const [same, other] = [await open(t, 'BRIEF'), await open(t, 'BRIEF')]
      for (const talk of [same, other]) t.is(await logIn(talk, mechanism), '')
      t.is(await logIn(same, mechanism), '')
      t.is(same.last.sessionLifetimeMs, SESSION_MS)
      t.is(await same.work(), 'NONE')
      t.is(
        await logIn(other, mechanism, 'bob'),
        `${FAILED}: Cannot change principals during re-authentication from User.alice: User.bob`,
      )
      t.is(await other.next(), CLOSED)
    })
  }

  test('a handshake lists the mechanisms, and one for another mechanism is the last', async (t) => {
    for (const [version, mechanism] of ['GSSAPI', 'plain'].entries()) {
      const talk = await open(t)
      t.is(await talk.handshake(mechanism, version), 'UNSUPPORTED_SASL_MECHANISM')
      t.deepEqual(talk.last.mechanisms.toSorted(), MECHANISMS.toSorted())
      t.is(await talk.next(), CLOSED)
    }
  })

  test('before a handshake, any request but ApiVersions closes the connection', async (t) => {
    t.is(await (await open(t)).work(), CLOSED)
    t.is(await (await open(t)).say(plainMessage('alice')), CLOSED)
    t.is(await (await open(t)).ask(ProduceApi, 9, { acks: 1 }), CLOSED)
    t.is(await (await open(t)).ask(SaslHandshakeApi, 2, { mechanism: 'PLAIN' }), CLOSED)
  })

  test('in the middle of a login, a handshake or ApiVersions is the last request', async (t) => {
    for (const api of [SaslHandshakeApi, ApiVersionsApi]) {
      const talk = await open(t)
      await talk.handshake('PLAIN')
      t.is(await talk.ask(api, 1, { mechanism: 'PLAIN' }), 'ILLEGAL_SASL_STATE')
      t.is(await talk.next(), CLOSED)
    }
  })

  test('requests written behind a login are served only if it succeeds', async (t) => {
    for (const [password, ...answers] of [
      [undefined, '', 'NONE'],
      ['wrong', WRONG_PASSWORD, CLOSED],
    ]) {
      const talk = await open(t)
      talk.socket.cork()
      const all = [talk.handshake('PLAIN'), talk.say(plainMessage('alice', password)), talk.work()]
      talk.socket.uncork()
      t.deepEqual(await Promise.all(all), ['NONE', ...answers])
    }
  })

  test('without SASL, or with a login that never expires, SASL requests are out of place', async (t) => {
    const loggedIn = await open(t)
    await logIn(loggedIn, 'PLAIN')
    for (const talk of [loggedIn, await open(t, 'PLAINTEXT')]) {
      t.is(await talk.handshake('PLAIN'), 'ILLEGAL_SASL_STATE')
      t.deepEqual(talk.last.mechanisms, [])
      t.is(
        await talk.say(plainMessage('bob')),
        'ILLEGAL_SASL_STATE: SaslAuthenticate request received after successful authentication',
      )
      t.is(await talk.work(), 'NONE')
    }
  })

  test('PLAIN refuses what is wrong or incomplete', (t) =>
    refusals(t, 'PLAIN', [
      [plainMessage('alice', 'bob-secret'), WRONG_PASSWORD],
      [plainMessage('alice', 'alice-secre'), WRONG_PASSWORD],
      [plainMessage('nobody', 'alice-secret'), WRONG_PASSWORD],
      [`bob${plainMessage('alice')}`, ANOTHER_USER],
      ['\0\0word', `${FAILED}: Authentication failed: username not specified`],
      ['\0alice\0', `${FAILED}: Authentication failed: password not specified`],
      ['', `${FAILED}: Invalid SASL/PLAIN response: expected 3 tokens, got 1`],
      ['a\0b\0c\0d\0e', `${FAILED}: Invalid SASL/PLAIN response: expected 3 tokens, got 4`],
    ]))

  test('a client may ask to act as itself', async (t) => {
    t.is(await (await open(t)).begin('PLAIN', `alice${plainMessage('alice')}`), '')
    t.regex(await (await open(t)).begin(SCRAM, 'n,a=alice,n=alice,r=x,more=1'), /^r=x.+,i=4096$/)
    const message = bearerMessage(world().provider.token(), 'n,a=alice,')
    t.is(await (await open(t)).begin('OAUTHBEARER', message), '')
  })

  test('a bare message that fails gets no answer', async (t) => {
    t.is(await (await open(t)).begin('PLAIN', plainMessage('alice', 'wrong'), 0), CLOSED)
    t.is(await (await open(t)).begin('PLAIN', '', 0), CLOSED)
    t.is(await (await open(t)).begin('PLAIN', '\0\0looks like Produce', 0), CLOSED)
    const talk = await open(t)
    t.is(await talk.begin('OAUTHBEARER', bearerMessage('a.b.c'), 0), INVALID_TOKEN)
    t.is(await talk.say('\x01'), CLOSED)
  })

  test('SCRAM refuses a first message that is malformed or names nobody', (t) =>
    refusals(t, SCRAM, [
      ...[
        'n,,n=nobody,r=x',
        'y,,n=alice,r=x',
        'p=tls-unique,,n=alice,r=x',
        'n,,n=alice',
        'n,,n=alice,r=',
        'n,,n=al=ice,r=x',
        'n,,n=älice,r=x',
        'n,,n=alice,r=x,tokenauth=true',
        '',
      ].map((message) => [message, invalid(SCRAM)]),
      ['n,a=bob,n=alice,r=x', ANOTHER_USER],
    ]))

  test('SCRAM refuses a wrong password, and a right proof over a wrong nonce', async (t) => {
    for (const options of [
      { password: 'wrong' },
      { changeNonce: () => 'CLIENT' },
      { changeNonce: (nonce) => `${nonce}x` },
    ]) {
      const talk = await open(t)
      t.is(await talk.scram(SCRAM, 'alice', options), invalid(SCRAM))
      t.is(await talk.next(), CLOSED)
    }
  })

  test("SCRAM refuses another login's final message", async (t) => {
    const [heard, replayed] = [await open(t), await open(t)]
    const client = scramClient(SCRAM, 'alice')
    const { final, serverFinal } = client.answer(await heard.begin(SCRAM, client.first))
    t.is(await heard.say(final), serverFinal)
    await replayed.begin(SCRAM, client.first)
    t.is(await replayed.say(final), invalid(SCRAM))
  })

  test('OAUTHBEARER challenges a token that is not valid, and then refuses it', async (t) => {
    for (const [what, message] of Object.entries({
      'no signature': bearerMessage(unsignedToken()),
      "another's signature": bearerMessage(new Provider().token()),
      'an unknown key': bearer({}, { kid: 'unknown' }),
      'a shared secret': bearer({}, { alg: 'HS256' }),
      'no JWT': bearerMessage('opaque'),
      expired: bearer({ exp: inSeconds(-40) }),
      early: bearer({ nbf: inSeconds(60) }),
      'no expiry': bearer({ exp: undefined }),
      'no time of issue': bearer({ iat: undefined }),
      'another audience': bearer({ aud: 'web' }),
      'no audience': bearer({ aud: undefined }),
      'another issuer': bearer({ iss: 'them' }),
      'no subject': bearer({ sub: undefined }),
      'a blank subject': bearer({ sub: ' ' }),
      'a number as subject': bearer({ sub: 7 }),
      'a repeated scope': bearer({ scope: ['a', 'a'] }),
    })) {
      const talk = await open(t)
      t.is(await talk.begin('OAUTHBEARER', message), INVALID_TOKEN, what)
      t.is(await talk.say('\x01'), `${FAILED}: ${INVALID_TOKEN}`)
      t.is(await talk.next(), CLOSED)
    }
  })

  test('OAUTHBEARER takes any expected audience, some skew, no key id and extensions', async (t) => {
    for (const message of [
      bearer({ aud: ['web', 'other'], scope: 'read write' }),
      bearer({ nbf: inSeconds(20) }),
      bearer({}, { kid: undefined }),
      bearer().replace('Bearer', 'bearer ').replace(/.$/s, 'traceId=a b\x01\x01'),
    ]) {
      t.is(await (await open(t)).begin('OAUTHBEARER', message), '')
    }
  })

  test("OAUTHBEARER refuses a malformed message, or another user's name", (t) =>
    refusals(t, 'OAUTHBEARER', [
      ...['', '\x01', 'n,,\x01\x01', 'n,,\x01auth=Bearer\x01\x01', bearer().slice(0, -1)].map(
        (message) => [message, invalid('OAUTHBEARER')],
      ),
      [
        bearerMessage(world().provider.token(), 'n,a=bob,'),
        `${FAILED}: Authentication failed: Client requested an authorization id (bob) that is different from the token's principal name (alice)`,
      ],
    ]))

  test('a token that has expired within the skew logs in, for no time', async (t) => {
    const talk = await open(t)
    t.is(await talk.begin('OAUTHBEARER', bearer({ exp: inSeconds(-5), iat: inSeconds(-9) })), '')
    t.is(talk.last.sessionLifetimeMs, 0)
    t.is(await talk.work(), CLOSED)
  })

  test('the handler for unsigned tokens checks expiry and scope', async (t) => {
    for (const [claims, answer] of [
      [{ scope: ['read'] }, ''],
      [{ scope: 'read', exp: inSeconds(-1), iat: inSeconds(-9) }, INVALID_TOKEN],
      [{ scope: 'write' }, '{"status":"insufficient_scope", "scope":"[read]"}'],
    ]) {
      const talk = await open(t, 'UNSIGNED')
      t.is(await talk.begin('OAUTHBEARER', bearerMessage(unsignedToken(claims))), answer)
    }
  })

  test('a renewal fails with a wrong password, or with another mechanism', async (t) => {
    const [wrong, other] = [await open(t, 'BRIEF'), await open(t, 'BRIEF')]
    for (const talk of [wrong, other]) await logIn(talk, SCRAM)
    t.is(await wrong.scram(SCRAM, 'alice', { password: 'x' }), invalid(SCRAM, 're-authentication'))
    t.is(await wrong.next(), CLOSED)
    t.is(await other.handshake('PLAIN'), 'NONE')
    t.is(await other.say(plainMessage('alice')), CLOSED)
  })

  test('a second renewal within a second is out of place', async (t) => {
    const talk = await open(t, 'BRIEF')
    t.deepEqual([await logIn(talk, 'PLAIN'), await logIn(talk, 'PLAIN')], ['', ''])
    t.is(await logIn(talk, 'PLAIN'), 'ILLEGAL_SASL_STATE')
    t.is(await talk.work(), 'NONE')
  })

  test('after a login or its token has expired, only a renewal is served', async (t) => {
    const [late, renewing] = [await open(t, 'BRIEF'), await open(t, 'BRIEF')]
    const [token, lasting] = [await open(t), await open(t)]
    for (const talk of [late, renewing, lasting]) t.is(await logIn(talk, 'PLAIN'), '')
    t.is(await token.begin('OAUTHBEARER', bearer({ exp: inSeconds(SESSION_MS / 1000) })), '')
    await world().letPass(SESSION_MS + 100)
    t.is(await late.work(), CLOSED)
    t.is(await token.work(), CLOSED)
    t.is(await logIn(renewing, 'PLAIN'), '')
    t.deepEqual([await renewing.work(), await lasting.work()], ['NONE', 'NONE'])
  })
}
