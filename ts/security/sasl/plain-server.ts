import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import {
  checkAuthorizationId,
  type MechanismServer,
  NO_BYTES,
  SaslRefusal,
} from './mechanism-server.js'
import { parsePlainMessage } from './plain-message.js'

const told = 'Authentication failed: Invalid username or password'

/** Compares digests, so that the time it takes tells neither a password's length nor who exists. */
export function plainServer(passwords: ReadonlyMap<string, string>): MechanismServer {
  const digests = new Map([...passwords].map(([user, password]) => [user, digestOf(password)]))
  const nobody = digestOf(randomBytes(32))
  return (message) => {
    const { authorizationId, user, password } = parsePlainMessage(message)
    const expected = digests.get(user)
    const matches = timingSafeEqual(digestOf(password), expected ?? nobody)
    if (expected === undefined) throw new SaslRefusal('there is no such user', { told })
    if (!matches) throw new SaslRefusal('the password is wrong', { told, user })
    checkAuthorizationId(authorizationId, user)
    return { challenge: NO_BYTES, identity: { user } }
  }
}

function digestOf(password: string | Buffer): Buffer {
  return createHash('sha256').update(password).digest()
}
