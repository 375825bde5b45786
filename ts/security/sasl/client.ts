// Logs a connection in, for the command line and for brokers among themselves.
import { quoted } from '../../logging/printable.js'
import type { Api, DeepPartial } from '../../protocol/api.js'
import { ErrorCode } from '../../protocol/errors.js'
import { SaslAuthenticateApi, SaslHandshakeApi } from '../../protocol/generated/apis.js'
import { LoginError, type SaslClient } from './client-mechanisms.js'

export { LoginError, type SaslClient, saslClient } from './client-mechanisms.js'
export { saslClientFrom } from './client-settings.js'

/** The first with a session's lifetime (KIP-368). Every Kafka since 2.2 has it. */
const VERSION = 1

/** The share of a session after which it is renewed. The rest is for a request to reach its handler. */
const RENEWAL_FACTOR = 0.5
/** Brokers refuse a renewal that comes sooner after the last. */
const RENEWAL_INTERVAL_MIN_MS = 1000

export type Call = <Request, Response>(
  api: Api<Request, Response>,
  version: number,
  request: DeepPartial<Request>,
) => Promise<Response>

export interface Login {
  /** Infinity if the session does not end. Later requests need another login first. */
  readonly renewAfterMs: number
}

/** Nothing else may be sent meanwhile. Rejects with a LoginError, or as `call` does. */
export async function logIn(client: SaslClient, call: Call): Promise<Login> {
  const { mechanism } = client
  const { errorCode, mechanisms } = await call(SaslHandshakeApi, VERSION, { mechanism })
  if (errorCode === ErrorCode.UNSUPPORTED_SASL_MECHANISM) {
    throw new LoginError(`the listener takes ${quoted(mechanisms.join(', '))}, not ${mechanism}`)
  }
  if (errorCode !== ErrorCode.NONE) {
    throw new LoginError(`the listener expects no SASL login (error ${errorCode})`)
  }
  let lifetimeMs = 0
  await client.authenticate(async (authBytes) => {
    const response = await call(SaslAuthenticateApi, VERSION, { authBytes })
    if (response.errorCode !== ErrorCode.NONE) {
      const reason = quoted(response.errorMessage ?? `error ${response.errorCode}`)
      throw new LoginError(`the broker refused the ${mechanism} login: ${reason}`)
    }
    lifetimeMs = response.sessionLifetimeMs
    return response.authBytes
  })
  if (lifetimeMs <= 0) return { renewAfterMs: Infinity }
  const soonestMs = Math.min(RENEWAL_INTERVAL_MIN_MS, lifetimeMs)
  return { renewAfterMs: Math.max(lifetimeMs * RENEWAL_FACTOR, soonestMs) }
}
