// What SCRAM and OAUTHBEARER share (RFC 5801). No pattern here or there repeats a group, so that
// neither time nor stack grows faster than a message.
import { SaslRefusal } from './mechanism-server.js'

/** As in Kafka: no channel binding. */
const HEADER = /^n,(?:a=([^,]+))?,/
/** Real clients send a handful. */
const ATTRIBUTES_MAX = 100

export function malformed(part: string): SaslRefusal {
  return new SaslRefusal(`${part} is malformed`)
}

/** Kafka takes only ASCII in both mechanisms. */
export function asciiOf(message: Buffer, bytesMax: number): string {
  if (message.length > bytesMax) throw new SaslRefusal(`its message is over ${bytesMax} bytes`)
  const text = message.toString('latin1')
  if (/[\0\x80-\xFF]/.test(text)) throw new SaslRefusal('its message is not ASCII text')
  return text
}

export function splitHeader(text: string): { authorizationId: string; body: string } {
  const header = HEADER.exec(text)
  if (header === null) throw malformed('the header of its message')
  return { authorizationId: unescapeSaslName(header[1] ?? ''), body: text.slice(header[0].length) }
}

export function unescapeSaslName(name: string): string {
  if (/=(?!2C|3D)/.test(name)) throw malformed('its user name')
  return name.replaceAll('=2C', ',').replaceAll('=3D', '=')
}

/** Splits `name=value`, where the name is letters and the value is not empty. */
function splitAttribute(attribute: string): [name: string, value: string] {
  if (!/^[A-Za-z]+=./s.test(attribute)) throw malformed('an attribute of its message')
  const equals = attribute.indexOf('=')
  return [attribute.slice(0, equals), attribute.slice(equals + 1)]
}

export function splitAttributes(text: string, separator: string): [name: string, value: string][] {
  const attributes = text.split(separator, ATTRIBUTES_MAX + 1)
  if (attributes.length > ATTRIBUTES_MAX) {
    throw new SaslRefusal(`its message has more than ${ATTRIBUTES_MAX} attributes`)
  }
  return attributes.map(splitAttribute)
}
