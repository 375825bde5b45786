// A broker with every SASL mechanism, and what a client says to it. Nothing here uses the broker's
// own code for SCRAM or for tokens.

import { createHash, createHmac, generateKeyPairSync, pbkdf2Sync, sign } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

const SECURITY = 'org.apache.kafka.common.security'

export const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER']
export const PLAIN_MODULE = `${SECURITY}.plain.PlainLoginModule`
export const SCRAM_MODULE = `${SECURITY}.scram.ScramLoginModule`
export const OAUTH_MODULE = `${SECURITY}.oauthbearer.OAuthBearerLoginModule`
export const VALIDATOR = `${SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler`
export const UNSECURED_VALIDATOR = `${SECURITY}.oauthbearer.internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler`
export const PASSWORDS = { alice: 'alice-secret', bob: 'bob-secret' }

/** As `klamm.initial.users` and Kafka's `--add-scram` take them. */
export const SCRAM_USERS = MECHANISMS.slice(1, 3).flatMap((mechanism) =>
  Object.entries(PASSWORDS).map(([name, word]) => `${mechanism}=[name=${name},password=${word}]`),
)

const base64url = (json) => Buffer.from(JSON.stringify(json)).toString('base64url')

/** An identity provider with one key. */
export class Provider {
  #keys = generateKeyPairSync('ec', { namedCurve: 'P-256' })

  constructor(kid = 'first') {
    this.jwk = { ...this.#keys.publicKey.export({ format: 'jwk' }), kid, use: 'sig' }
  }

  /** Writes its key set to a file, and gives the URL. */
  publish(folder) {
    const path = join(folder, 'keys.json')
    writeFileSync(path, JSON.stringify({ keys: [this.jwk] }))
    return pathToFileURL(path).href
  }

  /** Good for alice for an hour, but for `claims`. One that is undefined is left out. */
  token(claims, header) {
    const signed = unsignedToken(claims, { alg: 'ES256', kid: this.jwk.kid, ...header }).slice(
      0,
      -1,
    )
    const key = { key: this.#keys.privateKey, dsaEncoding: 'ieee-p1363' }
    return `${signed}.${sign('sha256', Buffer.from(signed), key).toString('base64url')}`
  }
}

export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds

export function unsignedToken(claims, header = { alg: 'none' }) {
  const usual = { sub: 'alice', aud: 'kafka', iss: 'us', iat: inSeconds(-1), exp: inSeconds(3600) }
  return `${base64url(header)}.${base64url({ ...usual, ...claims })}.`
}

/** Settings, for Kafka and Klamm alike, that give these listeners all four mechanisms. */
export function saslSettings(listenerNames, keysUrl) {
  const users = Object.entries(PASSWORDS).map(([name, word]) => `user_${name}="${word}"`)
  const ofEach = Object.entries({
    'plain.sasl.jaas.config': `${PLAIN_MODULE} required ${users.join(' ')};`,
    'scram-sha-256.sasl.jaas.config': `${SCRAM_MODULE} required;`,
    'scram-sha-512.sasl.jaas.config': `${SCRAM_MODULE} required;`,
    'oauthbearer.sasl.jaas.config': `${OAUTH_MODULE} required;`,
    'oauthbearer.sasl.server.callback.handler.class': VALIDATOR,
  })
  const prefixed = listenerNames.flatMap((listener) =>
    ofEach.map(([name, value]) => [`listener.name.${listener.toLowerCase()}.${name}`, value]),
  )
  return {
    ...Object.fromEntries(prefixed),
    'sasl.enabled.mechanisms': MECHANISMS.join(),
    'sasl.oauthbearer.jwks.endpoint.url': keysUrl,
    'sasl.oauthbearer.expected.audience': 'other,kafka',
    'sasl.oauthbearer.expected.issuer': 'us',
    'connection.failed.authentication.delay.ms': 0,
  }
}

export const plainMessage = (user, password = PASSWORDS[user]) => `\0${user}\0${password}`

export const bearerMessage = (token, header = 'n,,') => `${header}\x01auth=Bearer ${token}\x01\x01`

/** The client's side of one SCRAM login. `changeNonce` makes the nonce of the final message. */
export function scramClient(mechanism, user, password = PASSWORDS[user], changeNonce = (n) => n) {
  const hash = `sha${mechanism.slice(-3)}`
  const hmac = (key, text) => createHmac(hash, key).update(text).digest()
  const bare = `n=${user},r=CLIENT`
  return {
    first: `n,,${bare}`,
    answer(serverFirst) {
      const [nonce, salt, rounds] = serverFirst.split(',').map((field) => field.slice(2))
      const bytes = Number(mechanism.slice(-3)) / 8
      const salted = pbkdf2Sync(password, Buffer.from(salt, 'base64'), Number(rounds), bytes, hash)
      const clientKey = hmac(salted, 'Client Key')
      const withoutProof = `c=biws,r=${changeNonce(nonce)}`
      const signed = `${bare},${serverFirst},${withoutProof}`
      const signature = hmac(createHash(hash).update(clientKey).digest(), signed)
      const proof = Buffer.from(clientKey.map((byte, at) => byte ^ signature[at]))
      return {
        final: `${withoutProof},p=${proof.toString('base64')}`,
        serverFinal: `v=${hmac(hmac(salted, 'Server Key'), signed).toString('base64')}`,
      }
    },
  }
}
