import { quoted } from '../../logging/printable.js'
import { ErrorCode } from '../../protocol/errors.js'
import { ApiVersionsApi, SaslHandshakeApi } from '../../protocol/generated/apis.js'
import type { SaslAuthenticateResponse } from '../../protocol/generated/sasl-authenticate.js'
import type { SaslHandshakeResponse } from '../../protocol/generated/sasl-handshake.js'
import type { Clock } from '../../time/clock.js'
import {
  type Identity,
  type MechanismServer,
  type MechanismStep,
  NO_BYTES,
  SaslRefusal,
} from './mechanism-server.js'
import type { SaslOffer } from './offer.js'

/** As in Kafka, a handshake sooner than this after the last renewal began is an illegal one. */
const RENEWAL_INTERVAL_MIN_MS = 1000
const FIRST_HANDSHAKE_WITH_HEADERS = 1
/** A message may repeat the client's names, and must fit a string of Kafka's protocol. */
const TOLD_CHARACTERS_MAX = 2000

/** What follows from one message of a login. */
export interface Step<Response> {
  readonly response?: Response
  /** The login has succeeded. */
  readonly principal?: string
  /** The login has failed. This is said once. */
  readonly refusal?: SaslRefusal
  /** The connection closes after the response, if there is one. */
  readonly closes?: boolean
}

type State =
  | { readonly name: 'awaitingHandshake' | 'loggedIn' }
  | { readonly name: 'exchanging'; readonly server: MechanismServer; readonly maxSessionMs: number }
  /** The client has not been told yet, and will be at its next message. */
  | { readonly name: 'refused'; readonly told: string | undefined }

/** The logins of one connection: the first (KIP-43, KIP-152), and those that renew it (KIP-368). */
export class SaslSession {
  /** Of the first handshake that named one on offer. It cannot change. */
  mechanism: string | undefined
  /** Of the first login. It cannot change. */
  private user: string | undefined
  private state: State = { name: 'awaitingHandshake' }
  private hasHeaders = true
  private expiresAtMs = Infinity
  private renewableAtMs = 0

  constructor(
    private readonly offer: SaslOffer,
    private readonly clock: Clock,
  ) {}

  get hasExpired(): boolean {
    return this.state.name === 'loggedIn' && this.clock.monotonicMs() >= this.expiresAtMs
  }

  private get hasLoggedIn(): boolean {
    return this.user !== undefined
  }

  /** Whether a message of the mechanism comes next. */
  get isExchanging(): boolean {
    return this.state.name === 'exchanging' || this.state.name === 'refused'
  }

  /** After SaslHandshake version 0, messages have no request or response around them. */
  get expectsBareMessage(): boolean {
    return !this.hasHeaders && this.isExchanging
  }

  /** Whether a request goes to its handler. Any other is for this session to deal with. */
  admits(apiKey: number): boolean {
    const { name } = this.state
    if (name !== 'loggedIn') return name === 'awaitingHandshake' && apiKey === ApiVersionsApi.key
    if (this.expiresAtMs === Infinity) return true
    const nowMs = this.clock.monotonicMs()
    if (apiKey === SaslHandshakeApi.key && nowMs >= this.renewableAtMs) return false
    return nowMs < this.expiresAtMs
  }

  /** Whether a SaslHandshake would begin a login now. */
  get awaitsHandshake(): boolean {
    return !this.isExchanging && this.clock.monotonicMs() >= this.renewableAtMs
  }

  handshake(mechanism: string, version: number): Step<SaslHandshakeResponse> {
    const mechanisms = [...this.offer.keys()]
    const offered = this.offer.get(mechanism)
    if (offered === undefined) {
      const response = { errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM, mechanisms }
      return this.end(`it asked for ${quoted(mechanism)}, which is not enabled`, response)
    }
    const response = { errorCode: ErrorCode.NONE, mechanisms }
    this.hasHeaders = version >= FIRST_HANDSHAKE_WITH_HEADERS
    if (this.hasLoggedIn) this.renewableAtMs = this.clock.monotonicMs() + RENEWAL_INTERVAL_MIN_MS
    if ((this.mechanism ??= mechanism) !== mechanism) {
      this.state = { name: 'refused', told: undefined }
      return { response, refusal: new SaslRefusal(`it changed its mechanism to ${mechanism}`) }
    }
    this.state = { name: 'exchanging', server: offered.begin(), maxSessionMs: offered.maxSessionMs }
    return { response }
  }

  /** Only while `isExchanging`, and one at a time. */
  async authenticate(message: Buffer): Promise<Step<SaslAuthenticateResponse>> {
    const { state } = this
    if (state.name === 'refused' && state.told !== undefined) {
      return { response: failure(state.told), closes: true }
    }
    if (state.name !== 'exchanging') return { closes: true }
    try {
      return this.advance(await state.server(message), state.maxSessionMs)
    } catch (error) {
      if (!(error instanceof SaslRefusal)) throw error
      const { told = this.invalidCredentials(), isChallenge = false } = error.details
      this.state = { name: 'refused', told }
      if (isChallenge) return { response: success(Buffer.from(told)), refusal: error }
      return { response: failure(told), refusal: error, closes: true }
    }
  }

  /** For a request that has no place in the login. */
  end<Response>(cause: string, response?: Response): Step<Response> {
    const isNews = this.state.name !== 'refused'
    this.state = { name: 'refused', told: undefined }
    return {
      ...(response !== undefined && { response }),
      ...(isNews && { refusal: new SaslRefusal(cause) }),
      closes: true,
    }
  }

  private advance(
    { challenge, identity }: MechanismStep,
    maxSessionMs: number,
  ): Step<SaslAuthenticateResponse> {
    if (identity === undefined) return { response: success(challenge) }
    this.keepUser(identity)
    const { user, expiresAtMs = Infinity } = identity
    const leftMs = Math.min(expiresAtMs - this.clock.wallMs(), maxSessionMs || Infinity)
    // Java turns the lifetime into nanoseconds, so one of centuries is told as none.
    const lifetimeMs = leftMs * 1e6 >= 2 ** 62 ? Infinity : Math.max(0, Math.floor(leftMs))
    this.expiresAtMs = this.clock.monotonicMs() + lifetimeMs
    this.state = { name: 'loggedIn' }
    const response = success(challenge, lifetimeMs === Infinity ? 0 : lifetimeMs)
    return { response, principal: `User:${user}` }
  }

  private keepUser({ user }: Identity): void {
    if ((this.user ??= user) === user) return
    throw new SaslRefusal('it changed its user', {
      user,
      told: `Cannot change principals during re-authentication from User.${this.user}: User.${user}`,
    })
  }

  private invalidCredentials(): string {
    const during = this.hasLoggedIn ? 're-authentication' : 'authentication'
    return `Authentication failed during ${during} due to invalid credentials with SASL mechanism ${this.mechanism}`
  }
}

function success(authBytes: Buffer, sessionLifetimeMs = 0): SaslAuthenticateResponse {
  return { errorCode: ErrorCode.NONE, errorMessage: '', authBytes, sessionLifetimeMs }
}

function failure(told: string): SaslAuthenticateResponse {
  const errorMessage = told.slice(0, TOLD_CHARACTERS_MAX)
  return { ...success(NO_BYTES), errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED, errorMessage }
}
