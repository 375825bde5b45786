// What Fetch, ListOffsets and DescribeProducers show of open, committed and aborted transactions.

import {
  DeleteRecordsApi,
  DescribeProducersApi,
  FetchApi,
  ListOffsetsApi,
} from '#dist/protocol/generated/apis.js'

import { READ_COMMITTED } from '../../../../support/transactions.mjs'
import {
  fetchRequest,
  HOUR_MS,
  LATEST,
  listOffsetsRequest,
  recordsAt,
  YESTERDAY,
} from '../../requests.mjs'
import { ABORTED_BY_FIRST_OFFSET } from './differences.mjs'
import { readCommitted, succeed } from './steps.mjs'

const MAX_TIMESTAMP = -3

/** A topic and a producer of each generation. `write` adds one record of that time. */
async function begin(broker) {
  const topic = await broker.createTopic()
  const first = await broker.producer({ suffix: 'first' })
  const second = await broker.producer({ suffix: 'second', generation: 2 })
  const write = (producer, ms) =>
    producer.send(topic.name, [ms], { batch: { records: recordsAt(ms) } })
  return { topic, first, second, write }
}

async function end(producer, committed) {
  await succeed(producer.end(committed))
  await producer.settled()
}

/** Offsets 0 to 3 are two aborts, one within the other; 4 and 5 a commit; 6 is open; 7 is plain. */
async function withHistory(broker) {
  const { topic, first, second, write } = await begin(broker)
  await write(first, 0)
  await write(second, 1)
  await end(second, false)
  await end(first, false)
  await write(second, 4)
  await end(second, true)
  await write(first, 6)
  await broker.append(topic, { records: recordsAt(7) })
  return { topic, open: first }
}

export const fetchCases = [
  {
    title: 'stops at an open transaction and lists aborted ones, for read_committed alone',
    versions: '11-13',
    errors: ['OFFSET_OUT_OF_RANGE'],
    differences: [ABORTED_BY_FIRST_OFFSET],
    async run(broker, version) {
      const { topic } = await withHistory(broker)
      // First, so that the producers' ids get their aliases in the order of the log.
      await broker.ask(FetchApi, version, fetchRequest(topic))
      for (let fetchOffset = 0; fetchOffset <= 9; fetchOffset++) {
        await broker.ask(FetchApi, version, fetchRequest(topic, [{ fetchOffset }], READ_COMMITTED))
      }
    },
  },
  {
    title: 'wakes a read_committed session when the last stable offset moves',
    versions: '12-13',
    async run(broker, version) {
      const { topic, first, write } = await begin(broker)
      await write(first, 0)
      const opening = fetchRequest(topic, [{}], { ...READ_COMMITTED, sessionEpoch: 0 })
      const { sessionId } = await broker.ask(FetchApi, version, opening)
      const next = { ...READ_COMMITTED, sessionId, topics: [] }
      await broker.ask(FetchApi, version, { ...next, sessionEpoch: 1 })
      const waiting = { ...next, sessionEpoch: 2, minBytes: 1, maxWaitMs: HOUR_MS }
      await broker.askAside(FetchApi, version, waiting, async () => {
        await write(first, 1)
        await end(first, false)
      })
    },
  },
  {
    title: 'still lists an aborted transaction whose first records are deleted',
    versions: '12',
    async run(broker) {
      const { topic, first, write } = await begin(broker)
      for (const ms of [0, 1]) await write(first, ms)
      const topics = [{ name: topic.name, partitions: [{ partitionIndex: 0, offset: 1 }] }]
      await broker.client.send(DeleteRecordsApi, 2, { topics, timeoutMs: 30_000 })
      await readCommitted(broker, topic, [{ fetchOffset: 1 }])
      await end(first, false)
      await readCommitted(broker, topic, [{ fetchOffset: 1 }])
    },
  },
]

export const listOffsetsCases = [
  {
    title: 'finds nothing at or beyond an open transaction for read_committed',
    versions: '7-8',
    async run(broker, version) {
      const { topic, first, write } = await begin(broker)
      await broker.append(topic, { records: recordsAt(0) })
      await write(first, 1)
      await broker.append(topic, { records: recordsAt(2) })
      const askAll = async (fields) => {
        for (const timestamp of [LATEST, MAX_TIMESTAMP, YESTERDAY, YESTERDAY + 1, YESTERDAY + 2]) {
          await broker.ask(
            ListOffsetsApi,
            version,
            listOffsetsRequest(topic, [{ timestamp }], fields),
          )
        }
      }
      await askAll({})
      await askAll(READ_COMMITTED)
      await end(first, false)
      await askAll(READ_COMMITTED)
    },
  },
]

export const describeProducersCases = [
  {
    title: "gives an open transaction's first offset, and the last marker's epochs",
    async run(broker, version) {
      const { topic, open } = await withHistory(broker)
      const request = { topics: [{ name: topic.name, partitionIndexes: [0] }] }
      await broker.ask(DescribeProducersApi, version, request)
      await end(open, true)
      await broker.ask(DescribeProducersApi, version, request)
    },
  },
]
