import { FetchApi } from '#dist/protocol/generated/apis.js'

import { buildBatch } from '../../../support/batches.mjs'
import { HANGS_UP, INVALID_REQUEST, UNKNOWN_PARTITIONS_IN_PLACE } from '../differences.mjs'
import { fetchRequest, fetchTopic, HOUR_MS, recordsAt, UNKNOWN_ID } from '../requests.mjs'
import { sessionCases } from './fetch-sessions.mjs'
import { fetchCases } from './transactions/reads.mjs'
import { fetchCases as throttlingCases } from './quotas/throttling.mjs'

export const api = FetchApi

const BATCH = { records: recordsAt(0, 1, 2) }
const BATCH_BYTES = buildBatch(BATCH).length
/** A fetch that waits this long fails its test by timing out. */
const WAITING = { minBytes: 1, maxWaitMs: HOUR_MS }

/** Each partition holds offsets 0 to 8, in three batches. */
async function filledTopic(broker, partitions = 1) {
  const topic = await broker.createTopic({ partitions })
  for (let index = 0; index < partitions * 3; index++) {
    await broker.append(topic, BATCH, index % partitions)
  }
  return topic
}

/** A case that sends one fetch for each `[partitions, fields]` to a filled topic. */
function fetches(title, requests, { partitions, ...rest } = {}) {
  return {
    title,
    ...rest,
    async run(broker, version) {
      const topic = await filledTopic(broker, partitions)
      for (const request of requests)
        await broker.ask(api, version, fetchRequest(topic, ...request))
    },
  }
}

const threePartitions = (fields) => [2, 0, 1].map((partition) => ({ partition, ...fields }))
const byReplica = (replicaId) => ({ replicaId, replicaState: { replicaId } })

const readCases = [
  {
    title: 'reads nothing from an empty log, also after waiting',
    async run(broker, version) {
      const topic = await broker.createTopic()
      await broker.ask(api, version, fetchRequest(topic))
      await broker.ask(api, version, fetchRequest(topic, [{}], { minBytes: 1, maxWaitMs: 20 }))
    },
  },
  fetches(
    'starts with the whole batch that holds the offset',
    [0, 2, 3, 8, 9].map((fetchOffset) => [[{ fetchOffset }]]),
  ),
  fetches(
    'reads committed records',
    [0, 9].map((fetchOffset) => [[{ fetchOffset }], { isolationLevel: 1 }]),
  ),
  fetches(
    'refuses an offset outside the log without waiting',
    [10, -1, 2 ** 63].map((fetchOffset) => [[{ fetchOffset }], WAITING]),
    {
      errors: ['OFFSET_OUT_OF_RANGE'],
    },
  ),
  fetches(
    "keeps to a partition's limit, except for the first batch of the answer",
    [0, 1, BATCH_BYTES - 1, BATCH_BYTES, 2 * BATCH_BYTES + 20].map((partitionMaxBytes) => [
      threePartitions({ partitionMaxBytes }),
    ]),
    { partitions: 3 },
  ),
  fetches(
    "keeps to the answer's limit, except for its first batch",
    [0, 1, BATCH_BYTES, 4 * BATCH_BYTES, 4 * BATCH_BYTES + 20].map((maxBytes) => [
      threePartitions(),
      { maxBytes },
    ]),
    { partitions: 3 },
  ),
  fetches(
    'makes that exception for the first partition that has records',
    [[[{ fetchOffset: 9 }, { partition: 1 }, { partition: 2 }], { maxBytes: 1 }]],
    { partitions: 3 },
  ),
  fetches(
    'refuses negative byte limits',
    [[[{ partitionMaxBytes: -1 }]], [[{}], { maxBytes: -1 }]],
    { errors: ['UNKNOWN_SERVER_ERROR'], differences: [INVALID_REQUEST] },
  ),
  fetches('waits only while there are fewer than minBytes', [
    [[{}], { ...WAITING, minBytes: 3 * BATCH_BYTES }],
    [[{ fetchOffset: 9 }], { ...WAITING, minBytes: 0 }],
    [[{ fetchOffset: 9 }], { ...WAITING, maxWaitMs: -1 }],
    [[{}], { minBytes: 3 * BATCH_BYTES + 1, maxWaitMs: 20 }],
  ]),
  fetches(
    'refuses unknown partitions',
    [[[{ partition: -1 }, {}, { partition: 1 }]], [[{ partition: 1 }], WAITING]],
    { errors: ['UNKNOWN_TOPIC_OR_PARTITION'], differences: [UNKNOWN_PARTITIONS_IN_PLACE] },
  ),
  fetches(
    "checks the client's view of the leader epoch",
    [0, 1, -2].map((currentLeaderEpoch) => [[{ currentLeaderEpoch }], WAITING]),
    {
      versions: '9+',
      errors: ['UNKNOWN_LEADER_EPOCH'],
    },
  ),
  fetches(
    'tells a client whose log has diverged',
    [
      [3, 0],
      [9, 0],
      [12, 0],
      [3, 1],
      [-1, 0],
    ].map(([fetchOffset, lastFetchedEpoch]) => [
      [{ fetchOffset, lastFetchedEpoch }],
      fetchOffset === 9 ? {} : WAITING,
    ]),
    { versions: '12+', errors: ['OFFSET_OUT_OF_RANGE'] },
  ),
  fetches(
    'refuses a broker that holds no replica',
    [{}, { currentLeaderEpoch: 0 }].map((partition) => [[partition], byReplica(2)]),
    {
      errors: ['NOT_LEADER_OR_FOLLOWER', 'UNKNOWN_LEADER_EPOCH'],
    },
  ),
  fetches('serves a debugging consumer, and one with a rack', [
    [[{}], byReplica(-2)],
    [[{}], { rackId: 'rack' }],
  ]),
  fetches('refuses an unknown isolation level', [[[{}], { isolationLevel: 2 }]], {
    errors: ['UNKNOWN_SERVER_ERROR'],
    differences: [HANGS_UP],
  }),
  fetches(
    'answers a partition that the request holds twice',
    [[[{ fetchOffset: 3 }, { partition: 1 }, { fetchOffset: 6 }]]],
    { partitions: 2 },
  ),
  fetches('answers empty lists without waiting', [
    [[], WAITING],
    [[], { ...WAITING, topics: [] }],
  ]),
  {
    title: 'keeps the order of topics',
    async run(broker, version) {
      const a = await filledTopic(broker, 2)
      const b = await broker.createTopic({ suffix: 'b' })
      const topics = [fetchTopic(a, [{ partition: 1 }]), fetchTopic(b), fetchTopic(a)]
      await broker.ask(api, version, { topics })
    },
  },
  {
    title: 'refuses unknown topics without waiting',
    errors: ['UNKNOWN_TOPIC_ID', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      for (const unknown of [{ name: broker.name(), id: UNKNOWN_ID }, { name: '../x' }]) {
        await broker.ask(api, version, fetchRequest(unknown, [{}], WAITING))
      }
    },
  },
  {
    title: 'answers a waiting fetch when records arrive',
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 2 })
      const waiting = { ...WAITING, minBytes: 2 * BATCH_BYTES }
      const request = fetchRequest(topic, [{ partition: 0 }, { partition: 1 }], waiting)
      await broker.askAside(api, version, request, async () => {
        await broker.append(topic, BATCH, 0)
        await broker.append(topic, BATCH, 1)
      })
    },
  },
  {
    title: 'waits for a known partition although another is unknown',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      const request = fetchRequest(topic, [{ partition: 0 }, { partition: 1 }], WAITING)
      await broker.askAside(api, version, request, () => broker.append(topic, BATCH))
    },
  },
  {
    title: 'serves zstd in every version',
    async run(broker, version) {
      for (const type of ['zstd', 'producer']) {
        const topic = await broker.createTopic({
          suffix: type,
          configs: { 'compression.type': type },
        })
        await broker.append(topic, { ...BATCH, compression: 'zstd' })
        await broker.ask(api, version, fetchRequest(topic))
      }
    },
  },
]

export const cases = [...throttlingCases, ...readCases, ...sessionCases, ...fetchCases]
