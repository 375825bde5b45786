/** A login that has failed. The message is for the broker's log, and never holds a secret. */
export class SaslRefusal extends Error {
  override readonly name = 'SaslRefusal'

  constructor(
    cause: string,
    readonly details: {
      /** What the client is told. Without it, only that its credentials are invalid. */
      readonly told?: string
      /** Sends `told` as a challenge first, which the client must acknowledge (RFC 7628). */
      readonly isChallenge?: boolean
      /** Only a name that the broker knows: an unknown one may be a mistyped password. */
      readonly user?: string
    } = {},
  ) {
    super(cause)
  }
}

export interface Identity {
  readonly user: string
  /** In Unix time, for credentials that expire. */
  readonly expiresAtMs?: number
}

export interface MechanismStep {
  readonly challenge: Buffer
  /** Set by the last step. */
  readonly identity?: Identity
}

/** One login: takes each of the client's messages in turn, and throws a SaslRefusal to end it. */
export type MechanismServer = (message: Buffer) => MechanismStep | Promise<MechanismStep>

export const NO_BYTES = Buffer.alloc(0)

/** SASL lets a client ask to act as another, and Kafka does not. */
export function checkAuthorizationId(authorizationId: string, user: string): void {
  if (authorizationId === '' || authorizationId === user) return
  throw new SaslRefusal('it asked to act as another user', {
    user,
    told: 'Authentication failed: Client requested an authorization id that is different from username',
  })
}
