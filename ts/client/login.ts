// A connection's login, with refusals in words that say what to do.
import { quoted } from '../logging/printable.js'
import { ErrorCode } from '../protocol/errors.js'
import { SaslHandshakeApi } from '../protocol/generated/apis.js'
import { logIn, LoginError, type Call, type SaslClient } from '../security/sasl/client.js'
import { LoginRefused } from './errors.js'

/** Gives the time after which it must be repeated. `name` is the broker's address. */
export async function logInTo(name: string, sasl: SaslClient, call: Call): Promise<number> {
  let cure = ''
  const watched: Call = async (api, version, request) => {
    const response = await call(api, version, request)
    cure = cureFor(api.key, response, sasl)
    return response
  }
  try {
    return (await logIn(sasl, watched)).renewAfterMs
  } catch (cause) {
    if (!(cause instanceof LoginError)) throw cause
    const reason = cause.message.replace(/\.$/, '')
    throw new LoginRefused(`Cannot log in to ${name}: ${reason}. ${cure}`.trim(), { cause })
  }
}

/** Undefined if the listener has no SASL. It hangs up afterwards. */
export async function loginWantedBy(name: string, call: Call): Promise<LoginRefused | undefined> {
  const { errorCode, mechanisms } = await call(SaslHandshakeApi, 1, { mechanism: '' })
  if (errorCode !== ErrorCode.UNSUPPORTED_SASL_MECHANISM) return undefined
  return new LoginRefused(
    `The listener at ${name} wants a login by ${quoted(mechanisms.join(', '))}. ` +
      'Add --sasl-user and --sasl-mechanism, or --command-config.',
  )
}

function cureFor(apiKey: number, response: unknown, { mechanism }: SaslClient): string {
  const code = response instanceof Object && 'errorCode' in response && response.errorCode
  if (code === ErrorCode.NONE) return ''
  if (code === ErrorCode.UNSUPPORTED_SASL_MECHANISM) {
    return 'Choose with --sasl-mechanism, or sasl.mechanism.'
  }
  if (apiKey === SaslHandshakeApi.key) return 'Leave out the SASL options, or use another port.'
  if (mechanism === 'OAUTHBEARER') return 'Check the token.'
  if (mechanism === 'PLAIN') return 'Check the user name and the password.'
  return `Check the user name and the password, and that the user has one for ${mechanism}.`
}
