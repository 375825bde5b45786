// Timing is too noisy to test. This shows that timingSafeEqual alone decides whether a secret is right.

import crypto from 'node:crypto'
import { mock } from 'node:test'
import test from 'ava'

import { saslClient } from '#dist/security/sasl/client-mechanisms.js'
import { plainServer } from '#dist/security/sasl/plain-server.js'
import { scramServer } from '#dist/security/sasl/scram-server.js'
import { saltPassword, scramKeys } from '#dist/security/sasl/scram.js'

async function serverOf(mechanism) {
  if (mechanism === 'PLAIN') return plainServer(new Map([['ann', 'right']]))
  const [salt, iterations] = [Buffer.from('salt'), 4096]
  const keys = scramKeys(mechanism, await saltPassword(mechanism, 'right', salt, iterations))
  const credential = {
    iterations,
    salt: salt.toString('base64'),
    storedKey: keys.storedKey.toString('base64'),
    serverKey: keys.serverKey.toString('base64'),
  }
  return scramServer(mechanism, () => credential, 'nonce')
}

for (const mechanism of ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512']) {
  test.serial(`${mechanism} compares secrets in constant time, and in no other way`, async (t) => {
    t.teardown(() => mock.restoreAll())
    const logIn = async (password, areEqual) => {
      mock.method(crypto, 'timingSafeEqual', () => areEqual)
      const server = await serverOf(mechanism)
      const client = saslClient({ mechanism, username: 'ann', password })
      await client.authenticate(async (message) => server(message).challenge)
    }
    await t.notThrowsAsync(logIn('wrong', true))
    await t.throwsAsync(logIn('right', false), { message: /the password is wrong/ })
  })
}
