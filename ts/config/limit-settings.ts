import { MAX_MESSAGE_ELEMENTS } from '../protocol/limits.js'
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
  'klamm.request.max.elements': {
    // What brokers send to each other must pass.
    type: int(MAX_MESSAGE_ELEMENTS / 2, 10 * MAX_MESSAGE_ELEMENTS),
    default: String(MAX_MESSAGE_ELEMENTS),
    meaning: 'Array elements and tagged fields in one request. More close its connection.',
  },
  'klamm.cluster.max.partitions': {
    type: int(1, 200_000),
    default: '200000',
    meaning: "Partitions of all topics. The controller's value counts.",
  },
  'klamm.partition.max.producers': {
    type: int(100, 200_000),
    default: '100000',
    meaning:
      'Producer ids that a partition remembers. Beyond it, the longest silent are forgotten.',
  },
  'klamm.broker.max.producers': {
    type: int(100),
    default: '2000000',
    meaning: 'Producer ids of all partitions. Beyond it, each grows only to an equal share.',
  },
  'klamm.batch.max.decompressed.bytes': {
    // No higher, since every replica must be able to read what a leader has taken.
    type: int(1, 256 << 20),
    default: String(256 << 20),
    meaning: "What a producer's compressed batch may decompress to.",
  },
  'klamm.group.max.uncommitted.groups': {
    type: int(1),
    default: '2000',
    meaning: 'Groups without a committed offset, in each partition of `__consumer_offsets`.',
  },
  'klamm.offsets.max.bytes': {
    type: long(1),
    default: '536870912',
    meaning:
      "Memory for a broker's committed offsets and their groups: about two million offsets. " +
      'Beyond it, only those that it has can change.',
  },
  'klamm.transactional.ids.max.bytes': {
    type: long(1),
    default: '8388608',
    meaning: 'Memory for ids in each partition of `__transaction_state`: about 20,000 ids.',
  },
} as const satisfies Record<string, Setting>
