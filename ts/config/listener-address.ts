import { listOf, type ValueType } from './value-types.js'

export interface Address {
  readonly host: string
  readonly port: number
}

export interface ListenerAddress extends Address {
  readonly name: string
}

export const PORT_MAX = 65535

export const SECURITY_PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'] as const

export type SecurityProtocol = (typeof SECURITY_PROTOCOLS)[number]

export function usesTls(protocol: SecurityProtocol): boolean {
  return protocol === 'SSL' || protocol === 'SASL_SSL'
}

export function usesSasl(protocol: SecurityProtocol): boolean {
  return protocol === 'SASL_PLAINTEXT' || protocol === 'SASL_SSL'
}

/** Reads `host:port`. As in Kafka, an IPv6 address may come without its brackets. */
export function parseAddress(text: string): Address | undefined {
  const match = /^(?:\[([\w%.:-]+)\]|([\w%.:-]*)):(\d{1,5})$/.exec(text)
  if (match === null || Number(match[3]) > PORT_MAX) return undefined
  return { host: match[1] ?? match[2] ?? '', port: Number(match[3]) }
}

export const optionalAddress: ValueType<Address | null> = {
  kind: 'string',
  expected: 'host:port, with a port up to 65535',
  parse: (text) => (text === '' ? null : parseAddress(text)),
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`
}

/** The first listener alone: a client sees another cluster through each, so it must not mix them. */
export function bootstrapServersOf(endpoints: readonly Address[]): string[] {
  return endpoints.slice(0, 1).map(formatAddress)
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/i.test(host)
}

function parseListenerName(text: string): string | undefined {
  return /^[\w.-]+$/.test(text) ? text.toUpperCase() : undefined
}

export const listenerNames = listOf('a list of listener names', parseListenerName)

export const listenerAddresses = listOf<ListenerAddress>(
  'a list of NAME://host:port, with ports up to 65535',
  (text) => {
    const [, nameText = '', addressText = ''] = /^([^:]*):\/\/(.*)$/.exec(text) ?? []
    const name = parseListenerName(nameText)
    const address = parseAddress(addressText)
    return name === undefined || address === undefined ? undefined : { name, ...address }
  },
)

export const listenerProtocols = listOf<{ name: string; protocol: SecurityProtocol }>(
  `a list of NAME:PROTOCOL, with the protocols ${SECURITY_PROTOCOLS.join(', ')}`,
  (text) => {
    const [, nameText = '', protocolText = ''] = /^([^:]*):(.*)$/.exec(text) ?? []
    const name = parseListenerName(nameText.trim())
    const protocol = SECURITY_PROTOCOLS.find((known) => known === protocolText.trim().toUpperCase())
    return name === undefined || protocol === undefined ? undefined : { name, protocol }
  },
)
