import type { Setting } from './setting.js'
import { int, INT_MAX, listOf, long } from './value-types.js'

/** As in Kafka, the count follows the last colon, so an IPv6 address needs no brackets. */
const hostLimits = listOf('a list of host:count', (text) => {
  const [, bracketed, bare, count = ''] = /^(?:\[(.+)\]|(.+)):([^:]+)$/.exec(text) ?? []
  const [host, maxConnections] = [bracketed ?? bare?.trim(), int(0).parse(count.trim())]
  return host === undefined || maxConnections === undefined ? undefined : { host, maxConnections }
})

export const LIMIT_SETTINGS = {
  'max.connections': {
    type: int(0),
    default: String(INT_MAX),
    perListener: true,
    meaning:
      "Open connections. They are also kept below the process's descriptor limit. " +
      "A listener's own value holds in addition.",
  },
  'max.connections.per.ip': {
    type: int(0),
    default: '10000',
    kafkaDefault: String(INT_MAX),
    meaning: 'Open connections from one address. With 0, only the overrides can connect.',
  },
  'max.connections.per.ip.overrides': {
    type: { ...hostLimits, kind: 'string' },
    default: '',
    meaning: 'Other counts for some hosts, as `host:count,...`. Names are resolved at the start.',
  },
  'max.connection.creation.rate': {
    type: int(0),
    default: String(INT_MAX),
    perListener: true,
    meaning: "New connections a second; more wait. A listener's own value holds in addition.",
  },
  'connections.max.idle.ms': {
    type: long(-1),
    default: '600000',
    meaning: 'A connection is closed after this long without traffic; -1 is never.',
  },
  'klamm.connection.setup.timeout.ms': {
    type: int(1),
    default: '30000',
    meaning: 'The time that a new connection has for its TLS handshake and its login together.',
  },
  'klamm.request.receive.timeout.ms': {
    type: int(1),
    default: '30000',
    meaning: 'The time that one request may take to arrive, while the broker is reading.',
  },
  'socket.request.max.bytes': {
    type: int(1),
    default: '104857600',
    meaning: 'The largest request. A larger one closes its connection.',
  },
  'sasl.server.max.receive.size': {
    type: int(1),
    default: '524288',
    perListener: true,
    meaning: 'The largest request before a login. A larger one closes its connection.',
  },
  'klamm.unsent.max.response.bytes': {
    type: long(1),
    default: '268435456',
    meaning:
      "Memory for a listener's answers that clients have yet to read. Records take none. " +
      'Beyond it, the slowest readers are closed.',
  },
} as const satisfies Record<string, Setting>
