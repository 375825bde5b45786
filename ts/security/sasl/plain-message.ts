import { SaslRefusal } from './mechanism-server.js'

export interface PlainMessage {
  readonly authorizationId: string
  readonly user: string
  readonly password: string
}

const FIELDS = 3

/** RFC 4616. */
export function parsePlainMessage(message: Buffer): PlainMessage {
  const fields = message.toString().split('\0', FIELDS + 1)
  if (fields.length !== FIELDS) {
    throw malformed(`Invalid SASL/PLAIN response: expected ${FIELDS} tokens, got ${fields.length}`)
  }
  const [authorizationId = '', user = '', password = ''] = fields
  if (user === '') throw malformed('Authentication failed: username not specified')
  if (password === '') throw malformed('Authentication failed: password not specified')
  return { authorizationId, user, password }
}

function malformed(told: string): SaslRefusal {
  return new SaslRefusal('its message lacks a user name or a password', { told })
}
