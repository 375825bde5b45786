import { LOG_LEVELS } from '../logging/log-level.js'
import { ACL_SETTINGS } from './acl-settings.js'
import { CLUSTER_SETTINGS, REPLICATION_SETTINGS } from './cluster-settings.js'
import { CONSOLE_SETTINGS } from './console-settings.js'
import { GROUP_SETTINGS } from './group-settings.js'
import { LIMIT_SETTINGS } from './limit-settings.js'
import {
  listenerAddresses,
  listenerNames,
  listenerProtocols,
  optionalAddress,
  parseAddress,
} from './listener-address.js'
import { LOGIN_SETTINGS } from './login-settings.js'
import { QUOTA_SETTINGS } from './quota-settings.js'
import { SASL_SETTINGS } from './sasl-settings.js'
import type { Setting } from './setting.js'
import { SSL_SETTINGS } from './ssl-settings.js'
import { TRANSACTION_SETTINGS } from './transaction-settings.js'
import {
  boolean,
  int,
  listOf,
  listOfChoices,
  long,
  oneOf,
  optionalText,
  orMinusOne,
  short,
  SHORT_MAX,
  password,
} from './value-types.js'

/** Far above any machine's need. A slip of the keyboard should not exhaust the system's threads. */
const THREADS_MAX = 1024

/** No shell reads the file, so a leading quote or tilde would become the name of a new folder. */
const folders = listOf('a path without quotes or a leading ~', (text) => {
  return /^["'~]/.test(text) ? undefined : text
})

const NODE_SETTINGS = {
  'node.id': {
    type: int(0),
    default: '1',
    kafkaDefault: '',
    synonyms: [{ name: 'broker.id' }],
    meaning: 'The id that clients see. If both names are set, they must agree.',
  },
  'broker.rack': {
    type: optionalText,
    default: '',
    meaning: 'The rack that clients see.',
  },
  'log.dirs': {
    type: folders,
    default: './klamm-data',
    kafkaDefault: '/tmp/kafka-logs',
    synonyms: [{ name: 'log.dir' }],
    meaning: 'The data folder, made if missing. Several folders are refused.',
  },
  'klamm.http.listener': {
    type: optionalAddress,
    default: '',
    meaning:
      '`host:port` at which to serve `/metrics`, `/healthz`, `/readyz` and the console. ' +
      'An empty host means every interface, and port 0 a free port.',
  },
  'klamm.initial.users': {
    type: password,
    default: '',
    meaning:
      'SCRAM users to create as the broker starts, as `SCRAM-SHA-256=[name=admin,password=secret]` with commas between. ' +
      'A name counts once, so later changes to that user stay. See [the first user](security.md#scram).',
  },
  'klamm.profile': {
    type: oneOf('development', 'production'),
    default: 'production',
    meaning:
      'In [the development profile](development.md) a restarted consumer waits for no timeout. ' +
      'That is the default under `startBroker()` and `startCluster()`, and for `klamm start` without settings.',
  },
  'klamm.log.level': {
    type: oneOf(...LOG_LEVELS),
    default: 'info',
    meaning: 'How much the broker logs. Under `startBroker()` the default is `silent`.',
  },
} as const satisfies Record<string, Setting>

const LISTENER_SETTINGS = {
  listeners: {
    type: listenerAddresses,
    default: 'PLAINTEXT://localhost:9092',
    kafkaDefault: 'PLAINTEXT://:9092',
    meaning: 'Where the broker accepts connections.',
  },
  'advertised.listeners': {
    type: listenerAddresses,
    default: '',
    meaning: 'Where clients are told to connect. Unset, it is the same as `listeners`.',
  },
  'listener.security.protocol.map': {
    type: { ...listenerProtocols, kind: 'string' },
    default: 'PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL',
    meaning: "Each listener's protocol. See [security](security.md).",
  },
} as const satisfies Record<string, Setting>

const NETWORK_SETTINGS = {
  'num.network.threads': {
    type: int(1, THREADS_MAX),
    default: '3',
    meaning: "Threads that read and write each listener's sockets.",
  },
  'num.io.threads': {
    type: int(1, THREADS_MAX),
    default: '8',
    meaning: 'Threads for disk work and compression.',
  },
  'queued.max.requests': {
    type: int(1),
    default: '500',
    meaning: 'Requests that may wait for a handler. At the limit, sockets are not read.',
  },
  'queued.max.request.bytes': {
    type: long(-1),
    default: '268435456',
    kafkaDefault: '-1',
    meaning:
      'The same limit in bytes; -1 or 0 is no limit. It cannot be below ' +
      '`socket.request.max.bytes`, and the default rises with that.',
  },
  'socket.send.buffer.bytes': {
    type: orMinusOne(int(1)),
    default: '102400',
    meaning: "A socket's send buffer. With -1 the kernel tunes it, which suits distant consumers.",
  },
  'socket.receive.buffer.bytes': {
    type: orMinusOne(int(1)),
    default: '-1',
    kafkaDefault: '102400',
    meaning: "A socket's receive buffer. With -1 the kernel tunes it.",
  },
  'socket.listen.backlog.size': {
    type: int(1),
    default: '1024',
    kafkaDefault: '50',
    meaning: 'Connections that may wait to be accepted.',
  },
} as const satisfies Record<string, Setting>

const REQUEST_SETTINGS = {
  'auto.create.topics.enable': {
    type: boolean,
    default: 'true',
    meaning: 'Whether asking for a missing topic may create it.',
  },
  'delete.topic.enable': {
    type: boolean,
    default: 'true',
    meaning: 'Whether clients may delete topics.',
  },
  'num.partitions': {
    type: int(1),
    default: '1',
    meaning: 'Partitions of a topic that is created without a count.',
  },
  'default.replication.factor': {
    type: int(1, SHORT_MAX),
    default: '1',
    meaning: 'Replicas of a topic that is created without a count.',
  },
  'offsets.topic.num.partitions': {
    type: int(1),
    default: '50',
    meaning: 'Partitions of `__consumer_offsets`.',
  },
  'offsets.topic.replication.factor': {
    type: short(1),
    default: '3',
    meaning: 'Replicas of `__consumer_offsets`. Unset, it is at most the number of brokers.',
  },
  'offsets.topic.segment.bytes': {
    type: int(1024 * 1024),
    default: '104857600',
    meaning: 'The `segment.bytes` of `__consumer_offsets`.',
  },
  'fetch.max.bytes': {
    type: int(1024),
    default: '57671680',
    meaning: 'Record bytes in one Fetch response. The first batch is sent whole even if larger.',
  },
  'max.request.partition.size.limit': {
    type: int(1),
    default: '2000',
    meaning: 'Partitions in one page of a DescribeTopicPartitions response.',
  },
  'max.incremental.fetch.session.cache.slots': {
    type: int(0),
    default: '1000',
    meaning: 'Fetch sessions that the broker keeps.',
  },
  'producer.id.expiration.ms': {
    type: int(1),
    default: '86400000',
    meaning: 'How long a partition remembers an idempotent producer that has stopped writing.',
  },
} as const satisfies Record<string, Setting>

const CLEANUP_SETTINGS = {
  'log.retention.check.interval.ms': {
    type: long(1),
    default: '300000',
    meaning: 'How often the broker looks for segments that retention deletes.',
  },
  'log.cleaner.enable': {
    type: boolean,
    default: 'true',
    meaning: 'With `false` nothing is compacted, and `__consumer_offsets` grows without end.',
  },
  'log.cleaner.threads': {
    type: int(0, THREADS_MAX),
    default: '1',
    meaning: 'Partitions that are compacted at once. With 0 none is.',
  },
  'log.cleaner.backoff.ms': {
    type: long(0),
    default: '15000',
    meaning: 'How long the cleaner rests when it finds nothing to compact.',
  },
  'log.cleaner.dedupe.buffer.size': {
    type: long(1),
    default: '134217728',
    meaning: "Bytes for the cleaner's tables of keys, all threads together.",
  },
} as const satisfies Record<string, Setting>

const KRAFT_SETTINGS = {
  'process.roles': {
    type: listOfChoices('broker', 'controller'),
    default: 'broker,controller',
    kafkaDefault: '',
    meaning: 'Must include `broker`.',
  },
  'controller.listener.names': {
    type: listenerNames,
    default: '',
    meaning: 'These listeners are neither opened nor advertised.',
  },
  'controller.quorum.voters': {
    type: listOf('a list of id@host:port', (text) => {
      const [, id, address = ''] = /^(\d+)@(.*)$/.exec(text) ?? []
      return parseAddress(address) === undefined ? undefined : Number(id)
    }),
    default: '',
    meaning: 'May name this node only.',
  },
  'controller.quorum.bootstrap.servers': {
    type: listOf('a list of host:port', parseAddress),
    default: '',
    meaning: "May name this node only: loopback, the machine's name or a listener's host.",
  },
} as const satisfies Record<string, Setting>

/** The sections of docs/configuration.md. The defaults of topics are in topic-settings.ts. */
export const BROKER_SETTING_GROUPS: Readonly<Record<string, Readonly<Record<string, Setting>>>> = {
  Node: NODE_SETTINGS,
  'Web console': CONSOLE_SETTINGS,
  Listeners: LISTENER_SETTINGS,
  TLS: SSL_SETTINGS,
  SASL: SASL_SETTINGS,
  ACLs: ACL_SETTINGS,
  Cluster: CLUSTER_SETTINGS,
  "The broker's own logins": LOGIN_SETTINGS,
  Replication: REPLICATION_SETTINGS,
  'Network and threads': NETWORK_SETTINGS,
  Limits: LIMIT_SETTINGS,
  'Topics and requests': REQUEST_SETTINGS,
  'Consumer groups': GROUP_SETTINGS,
  Transactions: TRANSACTION_SETTINGS,
  Quotas: QUOTA_SETTINGS,
  'Retention and compaction': CLEANUP_SETTINGS,
  'Kept from a KRaft file': KRAFT_SETTINGS,
}

export const BROKER_SETTINGS = {
  ...NODE_SETTINGS,
  ...CONSOLE_SETTINGS,
  ...LISTENER_SETTINGS,
  ...SSL_SETTINGS,
  ...SASL_SETTINGS,
  ...ACL_SETTINGS,
  ...CLUSTER_SETTINGS,
  ...LOGIN_SETTINGS,
  ...REPLICATION_SETTINGS,
  ...NETWORK_SETTINGS,
  ...LIMIT_SETTINGS,
  ...REQUEST_SETTINGS,
  ...GROUP_SETTINGS,
  ...TRANSACTION_SETTINGS,
  ...QUOTA_SETTINGS,
  ...CLEANUP_SETTINGS,
  ...KRAFT_SETTINGS,
}
