import { timingSafeEqual } from 'node:crypto'
import type { StoredScramCredential } from '../../metadata/scram-credentials.js'
import {
  checkAuthorizationId,
  type MechanismServer,
  type MechanismStep,
  SaslRefusal,
} from './mechanism-server.js'
import { type ClientFirst, parseClientFinal, parseClientFirst } from './scram-messages.js'
import { type ScramMechanism, scramSignature, storedKeyOf, xor } from './scram.js'

/** RFC 5802, for one login. `serverNonce` must never repeat. */
export function scramServer(
  mechanism: ScramMechanism,
  credentialOf: (user: string) => StoredScramCredential | undefined,
  serverNonce: string,
): MechanismServer {
  let begun: { readonly first: ClientFirst; readonly serverFirst: string } | undefined

  function lookUp(user: string): StoredScramCredential {
    const credential = credentialOf(user)
    if (credential === undefined) throw new SaslRefusal('there is no such user')
    return credential
  }

  function begin(first: ClientFirst): MechanismStep {
    if (first.extensions.get('tokenauth')?.toLowerCase() === 'true') {
      throw new SaslRefusal('it sent a delegation token, and Klamm has none')
    }
    const { salt, iterations } = lookUp(first.user)
    checkAuthorizationId(first.authorizationId, first.user)
    begun = { first, serverFirst: `r=${first.nonce}${serverNonce},s=${salt},i=${iterations}` }
    return { challenge: Buffer.from(begun.serverFirst) }
  }

  return (message) => {
    if (begun === undefined) return begin(parseClientFirst(message))
    const { first, serverFirst } = begun
    const { user } = first
    const { nonce, proof, withoutProof } = parseClientFinal(message)
    const expected = first.nonce + serverNonce
    // librdkafka before 2.6.1 puts its own nonce in front once more.
    if (nonce !== expected && nonce !== first.nonce + expected) {
      throw new SaslRefusal('its final nonce is wrong', { user })
    }
    // Looked up again, so that a login cannot be held open past a change of the password.
    const credential = lookUp(user)
    const storedKey = Buffer.from(credential.storedKey, 'base64')
    const signed = `${first.bare},${serverFirst},${withoutProof}`
    const clientKey = xor(proof, scramSignature(mechanism, storedKey, signed))
    if (!timingSafeEqual(storedKeyOf(mechanism, clientKey), storedKey)) {
      throw new SaslRefusal('the password is wrong', { user })
    }
    const signature = scramSignature(mechanism, Buffer.from(credential.serverKey, 'base64'), signed)
    return { challenge: Buffer.from(`v=${signature.toString('base64')}`), identity: { user } }
  }
}
