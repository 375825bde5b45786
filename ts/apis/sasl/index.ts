// A login is the connection's own business (server/login.ts). These answer the SASL requests that
// have no login to belong to: on a listener without SASL, or while a login is in force.
import { ErrorCode } from '../../protocol/errors.js'
import { SaslAuthenticateApi, SaslHandshakeApi } from '../../protocol/generated/apis.js'
import type {
  SaslAuthenticateRequest,
  SaslAuthenticateResponse,
} from '../../protocol/generated/sasl-authenticate.js'
import type {
  SaslHandshakeRequest,
  SaslHandshakeResponse,
} from '../../protocol/generated/sasl-handshake.js'
import type { ApiHandler } from '../handler.js'

const errorCode = ErrorCode.ILLEGAL_SASL_STATE

const handshakeHandler: ApiHandler<SaslHandshakeRequest, SaslHandshakeResponse> = {
  api: SaslHandshakeApi,
  access: 'beforeLogin',
  handle: (_request, exchange) => exchange.respond({ errorCode, mechanisms: [] }),
}

const authenticateHandler: ApiHandler<SaslAuthenticateRequest, SaslAuthenticateResponse> = {
  api: SaslAuthenticateApi,
  access: 'beforeLogin',
  handle: (_request, exchange) =>
    exchange.respond({
      errorCode,
      errorMessage: 'SaslAuthenticate request received after successful authentication',
      authBytes: Buffer.alloc(0),
      sessionLifetimeMs: 0,
    }),
}

export const SASL_HANDLERS = [handshakeHandler, authenticateHandler]
