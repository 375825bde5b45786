import { asciiOf, malformed, splitAttributes, splitHeader } from './gs2.js'

export interface BearerMessage {
  readonly authorizationId: string
  readonly token: string
}

/** Tokens are made for HTTP headers, which are smaller. A message is kept while keys are fetched. */
const MESSAGE_BYTES_MAX = 64 * 1024
const SEPARATOR = '\x01'
const VALUE = /^[ -~\t\r\n]+$/
const AUTH = /^bearer +([\w~+/.-]+=*)$/i

/** The client's first message of RFC 7628. Kafka's own validators ignore its extensions too. */
export function parseBearerMessage(message: Buffer): BearerMessage {
  const { authorizationId, body } = splitHeader(asciiOf(message, MESSAGE_BYTES_MAX))
  if (!body.startsWith(SEPARATOR) || !body.endsWith(SEPARATOR + SEPARATOR)) {
    throw malformed('its message')
  }
  const attributes = splitAttributes(body.slice(1, -2), SEPARATOR)
  if (!attributes.every(([, value]) => VALUE.test(value))) throw malformed('an extension')
  const token = AUTH.exec(new Map(attributes).get('auth') ?? '')?.[1]
  if (token === undefined) throw malformed('its bearer token')
  return { authorizationId, token }
}
