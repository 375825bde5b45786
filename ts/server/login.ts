import type { LogFields } from '../logging/logger.js'
import type { ResponseSource } from '../native/reply-queue.js'
import type { Api } from '../protocol/api.js'
import { ErrorCode } from '../protocol/errors.js'
import {
  ApiVersionsApi,
  SaslAuthenticateApi,
  SaslHandshakeApi,
} from '../protocol/generated/apis.js'
import type { SaslAuthenticateResponse } from '../protocol/generated/sasl-authenticate.js'
import { encodeResponseHeader, type RequestHeader } from '../protocol/headers.js'
import type { Reader } from '../protocol/reader.js'
import type { SaslRefusal } from '../security/sasl/mechanism-server.js'
import type { SaslOffer } from '../security/sasl/offer.js'
import { SaslSession, type Step } from '../security/sasl/session.js'
import type { Clock } from '../time/clock.js'
import { sleep } from '../time/waiting.js'
import type { Connection, Gate } from './connection.js'
import { closeConnection, type Transport } from './request-exchange.js'

export interface LoginCounts {
  succeeded: number
  failed: number
  renewed: number
  failedToRenew: number
  expired: number
}

/** What the logins on one listener share. */
export interface LoginTerms {
  readonly offer: SaslOffer
  readonly clock: Clock
  readonly failureDelayMs: number
  readonly messageBytesMax: number
  readonly counts: LoginCounts
}

/** Gives nothing for a response that cannot be sent. */
type Framing<Response> = (response: Response) => ResponseSource | undefined

/**
 * Carries a connection's SaslSession over the wire. Every request but Produce runs alone, so the
 * next one is not seen before a step is answered, however far ahead the client has written.
 */
export class Login implements Gate {
  hasLoggedIn = false
  private readonly session: SaslSession

  constructor(
    private readonly listener: LoginTerms,
    private readonly connection: Connection,
    private readonly transport: Transport,
  ) {
    this.session = new SaslSession(listener.offer, listener.clock)
  }

  get expectsBareMessage(): boolean {
    return this.session.expectsBareMessage
  }

  admits(apiKey: number): boolean {
    return this.session.admits(apiKey)
  }

  serveBareMessage(slot: number, reader: Reader): void {
    this.authenticate(slot, reader.rest(), ({ errorCode, authBytes }) =>
      errorCode === ErrorCode.NONE ? { encode: (writer) => writer.raw(authBytes) } : undefined,
    )
  }

  serve(slot: number, header: RequestHeader, reader: Reader): void {
    const { session } = this
    if (session.awaitsHandshake && asks(header, SaslHandshakeApi)) {
      const { mechanism } = decode(SaslHandshakeApi, header, reader)
      const step = session.handshake(mechanism, header.apiVersion)
      this.take(slot, step, framed(SaslHandshakeApi, header))
    } else if (session.isExchanging && asks(header, SaslAuthenticateApi)) {
      const { authBytes } = decode(SaslAuthenticateApi, header, reader)
      this.authenticate(slot, authBytes, framed(SaslAuthenticateApi, header))
    } else if (session.hasExpired) {
      this.listener.counts.expired++
      closeConnection(this.transport, slot, this.connection, 'its login has expired')
    } else {
      this.refuse(slot, header)
    }
  }

  /** The request's body stays unread: before a login, no other API's decoder can be reached. */
  private refuse(slot: number, header: RequestHeader): void {
    const { session } = this
    const cause = `it asked for API ${header.apiKey}, version ${header.apiVersion}, without a login`
    const errorCode = ErrorCode.ILLEGAL_SASL_STATE
    if (session.isExchanging && asks(header, SaslHandshakeApi)) {
      const response = { errorCode, mechanisms: [] }
      this.take(slot, session.end(cause, response), framed(SaslHandshakeApi, header))
    } else if (session.isExchanging && asks(header, ApiVersionsApi)) {
      const response = { errorCode, apiKeys: [], throttleTimeMs: 0 }
      this.take(slot, session.end(cause, response), framed(ApiVersionsApi, header))
    } else {
      this.take(slot, session.end(cause), () => undefined)
    }
  }

  private authenticate(
    slot: number,
    message: Buffer,
    framing: Framing<SaslAuthenticateResponse>,
  ): void {
    const { session, transport, connection } = this
    // Rust sees to this only until the first login.
    if (message.length > this.listener.messageBytesMax) {
      const cause = 'its message is larger than sasl.server.max.receive.size'
      return this.take(slot, session.end(cause), () => undefined)
    }
    session
      // A copy, because the request's bytes last only for this batch.
      .authenticate(Buffer.from(message))
      // By way of the clock, which ends here a login that has outlived the broker.
      .finally(() => sleep(this.listener.clock, 0))
      .then((step) => this.take(slot, step, framing))
      .catch((error: unknown) => {
        transport.logger.error({ api: SaslAuthenticateApi.name, err: error }, 'A request failed')
        closeConnection(transport, slot, connection, 'the broker failed to check its login')
      })
  }

  private take<Response>(slot: number, step: Step<Response>, framing: Framing<Response>): void {
    const { requests, replies } = this.transport.engine
    const answer = step.response === undefined ? undefined : framing(step.response)
    if (step.refusal !== undefined) this.noteFailure(step.refusal)
    if (step.principal !== undefined) this.noteSuccess(slot, step.principal)
    if (step.closes !== true && answer !== undefined) return replies.send(slot, answer)
    this.connection.isClosing = true
    requests.markLocallyComplete(slot)
    this.listener.clock.after(this.listener.failureDelayMs, () =>
      answer === undefined ? replies.close(slot) : replies.sendAndClose(slot, answer),
    )
  }

  private noteSuccess(slot: number, principal: string): void {
    const { connection, transport, listener } = this
    const isRenewal = this.hasLoggedIn
    listener.counts[isRenewal ? 'renewed' : 'succeeded']++
    transport.logger.debug({ ...this.logFields(), principal }, 'A client logged in')
    if (isRenewal) return
    this.hasLoggedIn = true
    connection.principal = principal
    transport.engine.requests.markLoggedIn(slot)
  }

  private noteFailure({ message: cause, details: { user } }: SaslRefusal): void {
    this.listener.counts[this.hasLoggedIn ? 'failedToRenew' : 'failed']++
    const fields = { ...this.logFields(), ...(user !== undefined && { user }), cause }
    this.transport.logger.warn(fields, 'A login failed')
  }

  private logFields(): LogFields {
    const { peer, listenerName: listener } = this.connection
    const { mechanism } = this.session
    return { peer, listener, ...(mechanism !== undefined && { mechanism }) }
  }
}

function asks({ apiKey, apiVersion }: RequestHeader, api: Api<unknown, unknown>): boolean {
  return apiKey === api.key && apiVersion >= api.minVersion && apiVersion <= api.maxVersion
}

function decode<Request>(api: Api<Request, unknown>, header: RequestHeader, body: Reader): Request {
  if (header.apiVersion >= api.firstFlexibleVersion) body.skipTaggedFields()
  return api.codec.decodeRequest(body, header.apiVersion)
}

function framed<Response>(api: Api<unknown, Response>, header: RequestHeader): Framing<Response> {
  return (response) => ({
    encode(writer) {
      encodeResponseHeader(writer, api, header.apiVersion, header.correlationId)
      api.codec.encodeResponse(writer, header.apiVersion, response)
    },
  })
}
