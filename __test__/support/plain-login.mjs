import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import { SaslAuthenticateApi, SaslHandshakeApi } from '#dist/protocol/generated/apis.js'

import { plainMessage } from './sasl.mjs'

/** Logs in with PLAIN, which must succeed, and gives the client back. */
export async function logInPlain(client, user, password) {
  await client.send(SaslHandshakeApi, 1, { mechanism: 'PLAIN' })
  const authBytes = Buffer.from(plainMessage(user, password))
  const { errorCode } = await client.send(SaslAuthenticateApi, 2, { authBytes })
  assert.equal(errorName(errorCode), 'NONE')
  return client
}
