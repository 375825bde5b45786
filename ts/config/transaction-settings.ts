import type { Setting } from './setting.js'
import { int, short } from './value-types.js'

/** The highest level of Kafka's feature `transaction.version`: the second part of KIP-890. */
export const MAX_TRANSACTION_VERSION = 2

export const TRANSACTION_SETTINGS = {
  'klamm.transaction.version': {
    type: int(0, MAX_TRANSACTION_VERSION),
    default: String(MAX_TRANSACTION_VERSION),
    meaning:
      'The level of the feature `transaction.version`. Below 2, clients keep to the first ' +
      'generation of the protocol. Give every broker the same.',
  },
  'transaction.max.timeout.ms': {
    type: int(1),
    default: '900000',
    meaning: 'The longest transaction timeout that a producer may ask for.',
  },
  'transactional.id.expiration.ms': {
    type: int(1),
    default: '604800000',
    meaning: 'How long a transactional id is kept after its last transaction.',
  },
  'transaction.state.log.num.partitions': {
    type: int(1),
    default: '50',
    meaning: 'Partitions of `__transaction_state`.',
  },
  'transaction.state.log.replication.factor': {
    type: short(1),
    default: '3',
    meaning: 'Replicas of `__transaction_state`. Unset, it is at most the number of brokers.',
  },
  'transaction.state.log.min.isr': {
    type: int(1),
    default: '2',
    meaning: 'The `min.insync.replicas` of `__transaction_state`.',
  },
  'transaction.state.log.segment.bytes': {
    type: int(1024 * 1024),
    default: '104857600',
    meaning: 'The `segment.bytes` of `__transaction_state`.',
  },
} as const satisfies Record<string, Setting>
