// The client's two messages of RFC 5802.
import { asciiOf, malformed, splitAttributes, splitHeader, unescapeSaslName } from './gs2.js'

export interface ClientFirst {
  readonly authorizationId: string
  readonly user: string
  readonly nonce: string
  readonly extensions: ReadonlyMap<string, string>
  /** The message without its header, as it is signed. */
  readonly bare: string
}

export interface ClientFinal {
  readonly nonce: string
  readonly proof: Buffer
  /** The part that is signed. */
  readonly withoutProof: string
}

/** The first message is kept until the second, for a client that has proved nothing yet. */
const MESSAGE_BYTES_MAX = 8 * 1024
const NONCE = /^[!-~]+$/
const BASE64 = /^[A-Za-z\d+/]+={0,2}$/

export function parseClientFirst(message: Buffer): ClientFirst {
  const { authorizationId, body: bare } = splitHeader(asciiOf(message, MESSAGE_BYTES_MAX))
  const [name, nonce, ...extensions] = splitAttributes(bare, ',')
  if (name?.[0] !== 'n' || nonce?.[0] !== 'r' || !NONCE.test(nonce[1])) {
    throw malformed('its first message')
  }
  const user = unescapeSaslName(name[1])
  return { authorizationId, user, nonce: nonce[1], extensions: new Map(extensions), bare }
}

export function parseClientFinal(message: Buffer): ClientFinal {
  const text = asciiOf(message, MESSAGE_BYTES_MAX)
  const [binding, nonce, ...rest] = splitAttributes(text, ',')
  const proof = rest.at(-1)
  if (binding?.[0] !== 'c' || nonce?.[0] !== 'r' || proof?.[0] !== 'p') {
    throw malformed('its final message')
  }
  if (!isBase64(binding[1]) || !isBase64(proof[1])) throw malformed('the base64 in its message')
  return {
    nonce: nonce[1],
    proof: Buffer.from(proof[1], 'base64'),
    withoutProof: text.slice(0, text.lastIndexOf(',')),
  }
}

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && BASE64.test(text)
}
