import { CreateTopicsApi, MetadataApi } from '#dist/protocol/generated/apis.js'

import { SETTINGS_OF_NEW_TOPIC } from '../differences.mjs'
import { ILLEGAL_NAMES } from '../requests.mjs'

export const api = CreateTopicsApi

const topic = (name, fields) => ({ name, numPartitions: 1, replicationFactor: 1, ...fields })
const configured = (...pairs) => ({ configs: pairs.map(([name, value]) => ({ name, value })) })
const assigned = (...pairs) => ({
  numPartitions: -1,
  replicationFactor: -1,
  assignments: pairs.map(([partitionIndex, brokerIds]) => ({ partitionIndex, brokerIds })),
})

/** Asks for one topic for each entry, named after its key. */
function create(broker, version, topics, fields) {
  const asked = Object.entries(topics).map(([suffix, shape]) => topic(broker.name(suffix), shape))
  return broker.ask(api, version, { topics: asked, ...fields })
}

async function describe(broker, suffix) {
  const { name } = await broker.awaitTopic(broker.name(suffix))
  await broker.ask(MetadataApi, 12, { topics: [{ name }] })
}

const refusal = (title, errors, topics) => ({
  title: `refuses ${title}`,
  errors,
  run: (broker, version) => create(broker, version, topics),
})

export const cases = [
  {
    title: 'creates topics by counts, by defaults and by assignment',
    differences: [SETTINGS_OF_NEW_TOPIC],
    async run(broker, version) {
      const topics = {
        counts: { numPartitions: 3 },
        defaults: { numPartitions: -1, replicationFactor: -1 },
        assigned: assigned([1, [1]], [0, [1]]),
      }
      await create(broker, version, topics)
      for (const suffix of Object.keys(topics)) await describe(broker, suffix)
    },
  },
  {
    title: 'reports the settings of a new topic, and where each comes from',
    differences: [SETTINGS_OF_NEW_TOPIC],
    run: (broker, version) =>
      create(broker, version, {
        set: configured(
          ['compression.type', 'lz4'],
          ['segment.bytes', ' 2097152 '],
          ['max.message.bytes', '1048588'],
          ['message.timestamp.type', 'LogAppendTime'],
        ),
        twice: configured(['segment.ms', '60000'], ['segment.ms', '70000']),
      }),
  },
  {
    title: 'creates nothing when asked only to validate',
    differences: [SETTINGS_OF_NEW_TOPIC],
    errors: ['INVALID_PARTITIONS'],
    async run(broker, version) {
      await create(
        broker,
        version,
        { topic: {}, bad: { numPartitions: 0 } },
        { validateOnly: true },
      )
      await broker.createTopic()
    },
  },
  {
    title: 'refuses a topic that exists, and creates the others',
    differences: [SETTINGS_OF_NEW_TOPIC],
    errors: ['TOPIC_ALREADY_EXISTS'],
    async run(broker, version) {
      await broker.createTopic({ suffix: 'old' })
      await create(broker, version, { old: { numPartitions: 0 } }, { validateOnly: true })
      await create(broker, version, { old: {}, new: {} })
    },
  },
  {
    title: 'refuses a name that differs from an existing one only in dots and underscores',
    errors: ['INVALID_TOPIC_EXCEPTION'],
    async run(broker, version) {
      await broker.createTopic({ suffix: 'a.b' })
      await create(broker, version, { a_b: {} })
    },
  },
  {
    title: 'refuses a name that the request holds twice',
    differences: [SETTINGS_OF_NEW_TOPIC],
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      const topics = ['twice', 'once', 'twice'].map((suffix) => topic(broker.name(suffix)))
      await broker.ask(api, version, { topics })
      await broker.createTopic({ suffix: 'twice' })
    },
  },
  {
    title: 'refuses illegal names',
    errors: ['INVALID_TOPIC_EXCEPTION'],
    run: (broker, version) =>
      broker.ask(api, version, { topics: ILLEGAL_NAMES.map((name) => topic(name)) }),
  },
  {
    title: "refuses the name of the cluster's metadata log",
    errors: ['INVALID_REQUEST'],
    run: (broker, version) => broker.ask(api, version, { topics: [topic('__cluster_metadata')] }),
  },
  {
    title: 'answers no topics with no results',
    run: (broker, version) => create(broker, version, {}),
  },
  refusal('impossible counts', ['INVALID_PARTITIONS', 'INVALID_REPLICATION_FACTOR'], {
    'no-partitions': { numPartitions: 0 },
    'negative-partitions': { numPartitions: -2 },
    'no-replicas': { replicationFactor: 0 },
    'negative-replicas': { replicationFactor: -2 },
    'more-replicas-than-brokers': { replicationFactor: 2 },
    'both-wrong': { numPartitions: 0, replicationFactor: 0 },
  }),
  refusal('a request for too many partitions as a whole', ['POLICY_VIOLATION'], {
    huge: { numPartitions: 2 ** 31 - 1 },
    small: {},
  }),
  refusal('impossible assignments', ['INVALID_REPLICA_ASSIGNMENT', 'INVALID_REQUEST'], {
    'with-partitions': { ...assigned([0, [1]]), numPartitions: 1 },
    'with-replicas': { ...assigned([0, [1]]), replicationFactor: 1 },
    'unknown-broker': assigned([0, [9]]),
    'broker-twice': assigned([0, [1, 1]]),
    'no-broker': assigned([0, []]),
    'partition-twice': assigned([0, [1]], [0, [1]]),
    gap: assigned([0, [1]], [2, [1]]),
    negative: assigned([-1, [1]]),
  }),
  refusal('invalid settings', ['INVALID_CONFIG'], {
    unknown: configured(['no.such.setting', '1']),
    'broker-setting': configured(['log.segment.bytes', '2097152']),
    null: configured(['retention.ms', null]),
    empty: configured(['retention.ms', '']),
    'not-a-number': configured(['retention.ms', '1h']),
    fraction: configured(['segment.ms', '1.5']),
    'too-small': configured(['segment.bytes', '1000']),
    'too-large': configured(['segment.bytes', '2147483648']),
    'no-replicas': configured(['min.insync.replicas', '0']),
    codec: configured(['compression.type', 'brotli']),
    policy: configured(['cleanup.policy', 'shred']),
    case: configured(['message.timestamp.type', 'createtime']),
    boolean: configured(['unclean.leader.election.enable', 'yes']),
    ratio: configured(['min.cleanable.dirty.ratio', '1.5']),
    lags: configured(['min.compaction.lag.ms', '2'], ['max.compaction.lag.ms', '1']),
  }),
]
