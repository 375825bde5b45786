import { ListOffsetsApi } from '#dist/protocol/generated/apis.js'

import { HANGS_UP } from '../differences.mjs'
import { LATEST, listOffsetsRequest, recordsAt, YESTERDAY } from '../requests.mjs'
import { listOffsetsCases } from './transactions/reads.mjs'

export const api = ListOffsetsApi

const EARLIEST = -2
const MAX_TIMESTAMP = -3
/** Earliest local, latest tiered, earliest pending upload: each came with a version of its own. */
const TIERED_STORAGE_QUERIES = [-4, -5, -6]

async function askEach(broker, version, topic, timestamps, fields) {
  for (const timestamp of timestamps) {
    await broker.ask(api, version, listOffsetsRequest(topic, [{ timestamp }], fields))
  }
}

/** Times go back and forth, and the largest comes three times. */
async function unorderedTopic(broker, compression, configs) {
  const topic = await broker.createTopic({ suffix: compression, configs })
  for (const times of [
    [10, 30, 20],
    [5, 15],
    [40, 90, 90, 50],
    [90, 60],
  ]) {
    await broker.append(topic, { compression, records: recordsAt(...times) })
  }
  return topic
}

const TIMES = [0, ...[0, 10, 11, 20, 30, 31, 45, 90, 91].map((ms) => YESTERDAY + ms), 2 ** 63]

export const cases = [
  {
    title: 'finds both ends of an empty log, and no record',
    async run(broker, version) {
      await askEach(broker, version, await broker.createTopic(), [EARLIEST, LATEST, 0, YESTERDAY])
    },
  },
  {
    title: 'finds both ends of a log for either isolation level',
    async run(broker, version) {
      const topic = await unorderedTopic(broker, 'none')
      await askEach(broker, version, topic, [EARLIEST, LATEST])
      await askEach(broker, version, topic, [EARLIEST, LATEST, 0], { isolationLevel: 1 })
    },
  },
  {
    title: 'finds the first record at or after a time',
    async run(broker, version) {
      for (const compression of ['none', 'gzip']) {
        await askEach(broker, version, await unorderedTopic(broker, compression), TIMES)
      }
    },
  },
  {
    title: 'finds a time and the largest time across segments',
    versions: '7+',
    async run(broker, version) {
      const topic = await unorderedTopic(broker, 'zstd', { 'segment.ms': '1' })
      await askEach(broker, version, topic, [...TIMES, MAX_TIMESTAMP])
    },
  },
  {
    title: 'finds the first record with the largest time, from version 7',
    errors: ['UNSUPPORTED_VERSION'],
    async run(broker, version) {
      await askEach(broker, version, await broker.createTopic(), [MAX_TIMESTAMP])
      for (const compression of ['none', 'lz4']) {
        await askEach(broker, version, await unorderedTopic(broker, compression), [MAX_TIMESTAMP])
      }
    },
  },
  {
    title: "searches by the broker's time where the topic uses it",
    versions: '7+',
    async run(broker, version) {
      const topic = await broker.createTopic({
        configs: { 'message.timestamp.type': 'LogAppendTime' },
      })
      await broker.append(topic, { records: recordsAt(1, 3, 2) })
      await askEach(broker, version, topic, [YESTERDAY + 1000, MAX_TIMESTAMP])
    },
  },
  {
    title: 'answers the queries of tiered storage in their versions, and no unknown query',
    errors: ['UNSUPPORTED_VERSION'],
    async run(broker, version) {
      const queries = [...TIERED_STORAGE_QUERIES, -7, -(2 ** 63)]
      await askEach(broker, version, await broker.createTopic(), queries)
      await askEach(broker, version, await unorderedTopic(broker, 'none'), queries)
    },
  },
  {
    title: "checks the client's view of the leader epoch",
    versions: '4+',
    errors: ['FENCED_LEADER_EPOCH', 'UNKNOWN_LEADER_EPOCH'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      for (const currentLeaderEpoch of [0, 1, -2]) {
        await broker.ask(api, version, listOffsetsRequest(topic, [{ currentLeaderEpoch }]))
      }
    },
  },
  {
    title: 'answers a replica and a debugging consumer',
    async run(broker, version) {
      const topic = await unorderedTopic(broker, 'none')
      for (const replicaId of [2, -2])
        await askEach(broker, version, topic, [LATEST], { replicaId })
    },
  },
  {
    title: 'refuses unknown topics and partitions',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION', 'UNSUPPORTED_VERSION'],
    async run(broker, version) {
      const partitions = [1, -1, 0].map((partitionIndex) => ({ partitionIndex }))
      await broker.ask(api, version, listOffsetsRequest(await broker.createTopic(), partitions))
      await askEach(broker, version, { name: broker.name('missing') }, [LATEST, -7])
      await askEach(broker, version, { name: '../x' }, [LATEST])
    },
  },
  {
    title: 'refuses a partition that the request holds twice',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 2 })
      const twice = listOffsetsRequest(topic, [{}, { partitionIndex: 1 }, { timestamp: EARLIEST }])
      await broker.ask(api, version, twice)
      const once = listOffsetsRequest(topic, [{}])
      await broker.ask(api, version, { ...once, topics: [...once.topics, ...once.topics] })
    },
  },
  {
    title: 'refuses an unknown isolation level',
    differences: [HANGS_UP],
    versions: '2+',
    errors: ['UNKNOWN_SERVER_ERROR'],
    async run(broker, version) {
      await askEach(broker, version, await broker.createTopic(), [LATEST], { isolationLevel: 2 })
    },
  },
  {
    title: 'answers empty lists',
    async run(broker, version) {
      await broker.ask(api, version, { replicaId: -1, topics: [] })
      await broker.ask(api, version, listOffsetsRequest({ name: broker.name() }, []))
    },
  },
  ...listOffsetsCases,
]
