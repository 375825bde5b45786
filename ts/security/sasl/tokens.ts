import type * as Jose from 'jose' with { 'resolution-mode': 'import' }
import { messageOf } from '../../logging/error-message.js'
import type { Clock } from '../../time/clock.js'
import type { KeySet } from './key-set.js'
import type { Identity } from './mechanism-server.js'
import { invalidToken, type TokenValidator } from './oauthbearer-server.js'

export interface ClaimRules {
  readonly subjectClaim: string
  readonly scopeClaim: string
  readonly skewSeconds: number
}

export interface SignedTokenRules extends ClaimRules {
  /** Undefined admits any. */
  readonly audience: string[] | undefined
  readonly issuer: string | undefined
}

/** The checks of Kafka's BrokerJwtValidator. A key set verifies no `none` and no shared secret. */
export function signedTokens(
  keySet: KeySet,
  rules: SignedTokenRules,
  clock: Clock,
): TokenValidator {
  const { audience, issuer } = rules
  const resolvers = new WeakMap<Jose.JSONWebKeySet, Jose.JWTVerifyGetKey>()

  async function verify(token: string, keys: Jose.JSONWebKeySet | undefined) {
    if (keys === undefined) throw new Error('the keys could not be read')
    const jose = await import('jose')
    const resolver = resolvers.get(keys) ?? jose.createLocalJWKSet(keys)
    resolvers.set(keys, resolver)
    const options = {
      ...timeOptions(rules, clock),
      ...(audience && { audience }),
      ...(issuer !== undefined && { issuer }),
      requiredClaims: ['exp', 'iat'],
    }
    try {
      return await jose.jwtVerify(token, resolver, options)
    } catch (error) {
      if (!(error instanceof jose.errors.JWKSMultipleMatchingKeys)) throw error
      // A token need not name its key.
      for await (const key of error) {
        const isSigner = await jose.compactVerify(token, key).then(Boolean, () => false)
        if (isSigner) return jose.jwtVerify(token, key, options)
      }
      throw new jose.errors.JWSSignatureVerificationFailed()
    }
  }

  return async (token) => {
    const { errors } = await import('jose')
    const { payload } = await verify(token, await keySet.current())
      .catch(async (error: unknown) => {
        if (!(error instanceof errors.JWKSNoMatchingKey)) throw error
        return verify(token, await keySet.renewed())
      })
      .catch(refuse)
    const scopes = scopesOf(payload, rules)
    if (scopes.includes('') || new Set(scopes).size < scopes.length) {
      throw invalidToken(`its "${rules.scopeClaim}" claim has an empty or a repeated item`)
    }
    return identityOf(payload, rules)
  }
}

/** Tokens without a signature, by which anyone can be any user. */
export function unsecuredTokens(
  rules: ClaimRules,
  requiredScopes: readonly string[],
  clock: Clock,
): TokenValidator {
  return async (token) => {
    const options = { ...timeOptions(rules, clock), requiredClaims: ['exp'] }
    const { payload } = await import('jose')
      .then(({ UnsecuredJWT }) => UnsecuredJWT.decode(token, options))
      .catch(refuse)
    const scopes = scopesOf(payload, rules)
    if (requiredScopes.every((scope) => scopes.includes(scope))) return identityOf(payload, rules)
    const told = `{"status":"insufficient_scope", "scope":"[${requiredScopes.join(', ')}]"}`
    throw invalidToken('it lacks a required scope', told)
  }
}

function timeOptions({ skewSeconds }: ClaimRules, clock: Clock): Jose.JWTClaimVerificationOptions {
  return { clockTolerance: skewSeconds, currentDate: new Date(clock.wallMs()) }
}

/** jose's messages name a claim or a header, and never hold a signature. */
function refuse(error: unknown): never {
  throw invalidToken(messageOf(error).slice(0, 200))
}

function scopesOf(payload: Jose.JWTPayload, { scopeClaim }: ClaimRules): string[] {
  const claim = payload[scopeClaim]
  const scopes: unknown[] = typeof claim === 'string' ? [claim] : Array.isArray(claim) ? claim : []
  return scopes.map((scope) => (typeof scope === 'string' ? scope.trim() : ''))
}

function identityOf(payload: Jose.JWTPayload, { subjectClaim }: ClaimRules): Identity {
  const subject = payload[subjectClaim]
  const user = typeof subject === 'string' ? subject.trim() : ''
  if (user === '') throw invalidToken(`its "${subjectClaim}" claim names nobody`)
  return { user, expiresAtMs: (payload.exp ?? 0) * 1000 }
}
