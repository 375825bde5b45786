import { type Identity, type MechanismServer, NO_BYTES, SaslRefusal } from './mechanism-server.js'
import { parseBearerMessage } from './oauthbearer-message.js'

/** Rejects with what `invalidToken` gives. */
export type TokenValidator = (token: string) => Promise<Identity>

export function invalidToken(cause: string, told = '{"status":"invalid_token"}'): SaslRefusal {
  return new SaslRefusal(`its token is not valid: ${cause}`, { told, isChallenge: true })
}

export function oauthBearerServer(validate: TokenValidator): MechanismServer {
  return async (message) => {
    const { authorizationId, token } = parseBearerMessage(message)
    const identity = await validate(token)
    const { user } = identity
    if (authorizationId === '' || authorizationId === user) return { challenge: NO_BYTES, identity }
    throw new SaslRefusal('it asked to act as another user', {
      user,
      told:
        `Authentication failed: Client requested an authorization id (${authorizationId}) ` +
        `that is different from the token's principal name (${user})`,
    })
  }
}
