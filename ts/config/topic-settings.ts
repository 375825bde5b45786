import type { Setting } from './setting.js'
import {
  boolean,
  int,
  listOf,
  listOfChoices,
  long,
  LONG_MAX,
  oneOf,
  orMinusOne,
  ratio,
} from './value-types.js'

export interface TopicSetting extends Setting {
  /** The broker setting that gives every topic its default. `synonyms` belong to that name. */
  readonly brokerName?: string
}

const NEVER = String(LONG_MAX)
const MINUTE_MS = 60_000
const HOUR_MS = 60 * MINUTE_MS

const throttledReplicas = listOf('* or a list of partition:broker', (text) => {
  return /^(\*|\d+:\d+)$/.test(text) ? text : undefined
})

export const EFFECTIVE_TOPIC_SETTINGS = {
  'cleanup.policy': {
    brokerName: 'log.cleanup.policy',
    type: listOfChoices('compact', 'delete'),
    default: 'delete',
    meaning:
      '`delete` drops old segments. `compact` keeps the last record of each key, and refuses ' +
      'records without one. A topic may have both, or neither.',
  },
  'retention.ms': {
    brokerName: 'log.retention.ms',
    synonyms: [
      { name: 'log.retention.minutes', unitMs: MINUTE_MS },
      { name: 'log.retention.hours', unitMs: HOUR_MS },
    ],
    type: long(-1),
    default: '604800000',
    meaning: 'A segment is deleted once its newest record is this old; -1 is never.',
  },
  'retention.bytes': {
    brokerName: 'log.retention.bytes',
    type: long(),
    default: '-1',
    meaning: 'Old segments are deleted while a partition keeps this many bytes; -1 is no limit.',
  },
  'delete.retention.ms': {
    brokerName: 'log.cleaner.delete.retention.ms',
    type: long(0),
    default: '86400000',
    meaning: 'How long a tombstone outlives the compaction that first meets it.',
  },
  'min.compaction.lag.ms': {
    brokerName: 'log.cleaner.min.compaction.lag.ms',
    type: long(0),
    default: '0',
    meaning: 'A record is not compacted until it is this old.',
  },
  'max.compaction.lag.ms': {
    brokerName: 'log.cleaner.max.compaction.lag.ms',
    type: long(1),
    default: NEVER,
    meaning: 'A record this old makes its partition due for compaction, whatever the ratio.',
  },
  'min.cleanable.dirty.ratio': {
    brokerName: 'log.cleaner.min.cleanable.ratio',
    type: ratio,
    default: '0.5',
    meaning: 'The uncompacted share of a partition at which it is due for compaction.',
  },
  'segment.bytes': {
    brokerName: 'log.segment.bytes',
    type: int(1024 * 1024),
    default: '1073741824',
    meaning: 'The size at which a new segment starts.',
  },
  'segment.ms': {
    brokerName: 'log.roll.ms',
    synonyms: [{ name: 'log.roll.hours', unitMs: HOUR_MS }],
    type: long(1),
    default: '604800000',
    meaning: 'The age at which a new segment starts.',
  },
  'segment.jitter.ms': {
    brokerName: 'log.roll.jitter.ms',
    synonyms: [{ name: 'log.roll.jitter.hours', unitMs: HOUR_MS }],
    type: long(0),
    default: '0',
    meaning: 'Up to this much is taken off `segment.ms`, so that partitions roll apart.',
  },
  'segment.index.bytes': {
    brokerName: 'log.index.size.max.bytes',
    type: int(4),
    default: '10485760',
    meaning: 'The index size at which a new segment starts.',
  },
  'index.interval.bytes': {
    brokerName: 'log.index.interval.bytes',
    type: int(0),
    default: '4096',
    meaning: 'Record bytes between two index entries.',
  },
  'max.message.bytes': {
    brokerName: 'message.max.bytes',
    type: int(0),
    default: '1048588',
    meaning: 'The largest record batch, as compressed.',
  },
  'max.decompressed.message.bytes': {
    brokerName: 'max.decompressed.message.bytes',
    type: int(1, 2147483639),
    default: '2147483639',
    meaning: 'The largest record in a compressed batch.',
  },
  'flush.messages': {
    brokerName: 'log.flush.interval.messages',
    type: long(1),
    default: NEVER,
    meaning: 'Records between two syncs. With 1, a record is on disk before it is acknowledged.',
  },
  'flush.ms': {
    brokerName: 'log.flush.interval.ms',
    synonyms: [{ name: 'log.flush.scheduler.interval.ms' }],
    type: long(0),
    default: NEVER,
    meaning: 'How long a record may stay unsynced.',
  },
  'compression.type': {
    brokerName: 'compression.type',
    type: oneOf('producer', 'uncompressed', 'gzip', 'snappy', 'lz4', 'zstd'),
    default: 'producer',
    meaning: 'The codec of stored batches. `producer` keeps the one that they came with.',
  },
  'compression.gzip.level': {
    brokerName: 'compression.gzip.level',
    type: orMinusOne(int(1, 9)),
    default: '-1',
    meaning: 'The level at which the broker compresses with gzip.',
  },
  'compression.zstd.level': {
    brokerName: 'compression.zstd.level',
    type: int(-131072, 22),
    default: '3',
    meaning: 'The level at which the broker compresses with zstd.',
  },
  'message.timestamp.type': {
    brokerName: 'log.message.timestamp.type',
    type: oneOf('CreateTime', 'LogAppendTime'),
    default: 'CreateTime',
    meaning: "Whether a record keeps the producer's time or gets the broker's.",
  },
  'message.timestamp.before.max.ms': {
    brokerName: 'log.message.timestamp.before.max.ms',
    type: long(0),
    default: NEVER,
    meaning: "How far a record's CreateTime may lie behind the broker's clock.",
  },
  'message.timestamp.after.max.ms': {
    brokerName: 'log.message.timestamp.after.max.ms',
    type: long(0),
    default: '3600000',
    meaning: "How far a record's CreateTime may lie ahead of the broker's clock.",
  },
  'min.insync.replicas': {
    brokerName: 'min.insync.replicas',
    type: int(1),
    default: '1',
    meaning:
      'In-sync replicas that a write with `acks=all` needs. With fewer, consumers see no new records.',
  },
  'unclean.leader.election.enable': {
    brokerName: 'unclean.leader.election.enable',
    type: boolean,
    default: 'false',
    meaning:
      'Lets a replica that is out of sync lead when no complete one is up. That loses acknowledged records.',
  },
  'leader.replication.throttled.replicas': {
    type: throttledReplicas,
    default: '',
    meaning: 'The replicas whose sending counts towards `leader.replication.throttled.rate`.',
  },
  'follower.replication.throttled.replicas': {
    type: throttledReplicas,
    default: '',
    meaning: 'The replicas whose fetching counts towards `follower.replication.throttled.rate`.',
  },
} as const satisfies Record<string, TopicSetting>

const NO_REMOTE_STORAGE = 'There is no remote storage.'

/** Checked, stored and reported as by Kafka, so that applications can create their topics. */
export const STORED_TOPIC_SETTINGS = {
  'file.delete.delay.ms': {
    brokerName: 'log.segment.delete.delay.ms',
    type: long(0),
    default: '60000',
    meaning: 'A deleted segment goes at once; a fetch that is reading it finishes unharmed.',
  },
  'compression.lz4.level': {
    brokerName: 'compression.lz4.level',
    type: int(1, 17),
    default: '9',
    meaning: 'The broker compresses with lz4 at one level.',
  },
  preallocate: {
    brokerName: 'log.preallocate',
    type: boolean,
    default: 'false',
    meaning: 'Segments grow as they are written.',
  },
  'errors.deadletterqueue.group.enable': {
    type: boolean,
    default: 'false',
    meaning: 'There are no share groups.',
  },
  'remote.storage.enable': {
    type: boolean,
    default: 'false',
    meaning: `${NO_REMOTE_STORAGE} \`true\` is refused.`,
  },
  'remote.log.copy.disable': { type: boolean, default: 'false', meaning: NO_REMOTE_STORAGE },
  'remote.log.delete.on.disable': { type: boolean, default: 'false', meaning: NO_REMOTE_STORAGE },
  'remote.copy.lag.ms': {
    brokerName: 'log.remote.copy.lag.ms',
    type: long(-1),
    default: '0',
    meaning: NO_REMOTE_STORAGE,
  },
  'remote.copy.lag.bytes': {
    brokerName: 'log.remote.copy.lag.bytes',
    type: long(-1),
    default: '-1',
    meaning: NO_REMOTE_STORAGE,
  },
  'local.retention.ms': {
    brokerName: 'log.local.retention.ms',
    type: long(-2),
    default: '-2',
    meaning: NO_REMOTE_STORAGE,
  },
  'local.retention.bytes': {
    brokerName: 'log.local.retention.bytes',
    type: long(-2),
    default: '-2',
    meaning: NO_REMOTE_STORAGE,
  },
} as const satisfies Record<string, TopicSetting>

export const TOPIC_SETTINGS = { ...EFFECTIVE_TOPIC_SETTINGS, ...STORED_TOPIC_SETTINGS }

export const TOPIC_SETTINGS_BY_BROKER_NAME: ReadonlyMap<string, TopicSetting> = new Map(
  Object.values<TopicSetting>(TOPIC_SETTINGS).flatMap((setting) =>
    setting.brokerName === undefined ? [] : [[setting.brokerName, setting] as const],
  ),
)
