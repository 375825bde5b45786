// From the settings of Kafka's clients, which its brokers use among themselves too, to an identity.
import { TOKEN_SETTINGS } from '../../config/login-settings.js'
import { invalidValueReason, type ValueOf } from '../../config/setting.js'
import type { ValueType } from '../../config/value-types.js'
import { quoted } from '../../logging/printable.js'
import { type SaslClient, saslClient, type TokenCredentials } from './client-mechanisms.js'
import { tokenFromEndpoint, tokenFromFile } from './client-tokens.js'
import { JaasSyntaxError, type LoginModule, parseJaasLine } from './jaas.js'
import { isSaslMechanism, LOGIN_MODULE_CLASSES, SASL_MECHANISMS } from './mechanisms.js'

const ENDPOINT = 'sasl.oauthbearer.token.endpoint.url'
const CLIENT_ID = 'sasl.oauthbearer.client.credentials.client.id'
const CLIENT_SECRET = 'sasl.oauthbearer.client.credentials.client.secret'
const EXTENSION_PREFIX = 'extension_'

export type SettingText = (name: string) => string | undefined

/** `modules` stand in for `sasl.jaas.config`. Throws an Error whose message holds no secret. */
export function saslClientFrom(
  setting: SettingText,
  mechanism: string,
  modules: readonly LoginModule[] = modulesOf(setting('sasl.jaas.config')),
): SaslClient {
  if (!isSaslMechanism(mechanism)) {
    throw new Error(
      `The SASL mechanism ${quoted(mechanism)} is none of ${SASL_MECHANISMS.join(', ')}.`,
    )
  }
  const className = LOGIN_MODULE_CLASSES[mechanism]
  // Kafka takes the first name and password that any module has, whatever its class.
  const options = (modules.find((module) => module.className === className) ?? modules[0])?.options
  if (mechanism === 'OAUTHBEARER') return saslClient(tokenCredentials(setting, options))
  if (options?.get('tokenauth')?.toLowerCase() === 'true') {
    throw new Error('tokenauth asks for a delegation token, which Klamm does not have. Remove it.')
  }
  const username = options?.get('username')
  const password = options?.get('password')
  if (username && password) return saslClient({ mechanism, username, password })
  throw new Error(
    `${mechanism} needs a user name and a password. Set sasl.jaas.config to: ` +
      `${className} required username="NAME" password="PASSWORD";`,
  )
}

function modulesOf(text: string | undefined): LoginModule[] {
  try {
    return text?.trim() ? parseJaasLine(text) : []
  } catch (cause) {
    if (!(cause instanceof JaasSyntaxError)) throw cause
    throw new Error(`sasl.jaas.config is malformed: ${cause.message}.`, { cause })
  }
}

function tokenCredentials(
  setting: SettingText,
  options: ReadonlyMap<string, string> = new Map(),
): TokenCredentials {
  const extensions = new Map<string, string>()
  for (const [name, value] of options) {
    if (name.startsWith(EXTENSION_PREFIX))
      extensions.set(name.slice(EXTENSION_PREFIX.length), value)
  }
  return { mechanism: 'OAUTHBEARER', token: tokenSource(setting, options), extensions }
}

function tokenSource(setting: SettingText, options: ReadonlyMap<string, string>) {
  const url = URL.parse(setting(ENDPOINT)?.trim() ?? '')
  if (url?.protocol === 'file:') return tokenFromFile(url)
  // A URL's password would show in the errors of fetch.
  if (url === null || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Error(
      `OAUTHBEARER needs a token. Set ${ENDPOINT} to the https: URL of a token endpoint, with ` +
        'no user name in it, or to the file: URL of a token.',
    )
  }
  valueOf(setting, 'sasl.oauthbearer.jwt.retriever.class')
  const clientId = setting(CLIENT_ID)?.trim() || options.get('clientId')
  const clientSecret = setting(CLIENT_SECRET)?.trim() || options.get('clientSecret')
  if (!clientId || !clientSecret) {
    throw new Error(`A token endpoint needs both ${CLIENT_ID} and ${CLIENT_SECRET}. Set them.`)
  }
  const isEncoded = setting('sasl.oauthbearer.header.urlencode')?.trim().toLowerCase() === 'true'
  const encode = isEncoded ? encodeURIComponent : String
  return tokenFromEndpoint({
    url,
    clientId: encode(clientId),
    clientSecret: encode(clientSecret),
    scope: valueOf(setting, 'sasl.oauthbearer.scope') ?? options.get('scope'),
    timeoutMs:
      valueOf(setting, 'sasl.login.connect.timeout.ms') +
      valueOf(setting, 'sasl.login.read.timeout.ms'),
    refreshFactor: valueOf(setting, 'sasl.login.refresh.window.factor'),
  })
}

function valueOf<Name extends keyof typeof TOKEN_SETTINGS>(
  setting: SettingText,
  name: Name,
): ValueOf<(typeof TOKEN_SETTINGS)[Name]> {
  const type: ValueType<unknown> = TOKEN_SETTINGS[name].type
  const text = setting(name) ?? TOKEN_SETTINGS[name].default
  const value = type.parse(text.trim())
  if (value === undefined) throw new Error(invalidValueReason(name, text, type.expected))
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- parsed by this name's type
  return value as ValueOf<(typeof TOKEN_SETTINGS)[Name]>
}
