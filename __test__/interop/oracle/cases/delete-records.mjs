import { DeleteRecordsApi, FetchApi, ListOffsetsApi } from '#dist/protocol/generated/apis.js'

import { fetchRequest, listOffsetsRequest, recordsAt, YESTERDAY } from '../requests.mjs'

export const api = DeleteRecordsApi

const EARLIEST = -2
const before = ({ name }, offset, partitionIndex = 0) => ({
  topics: [{ name, partitions: [{ partitionIndex, offset }] }],
  timeoutMs: 30_000,
})

async function topicOfFive(broker, configs) {
  const topic = await broker.createTopic({ configs })
  await broker.append(topic, { records: recordsAt(10, 20, 30) })
  await broker.append(topic, { records: recordsAt(40, 50) })
  return topic
}

export const cases = [
  {
    title: 'moves the log start forward only, also into a batch and to the end',
    errors: ['OFFSET_OUT_OF_RANGE'],
    async run(broker, version) {
      const topic = await topicOfFive(broker)
      for (const offset of [0, 2, 1, 4, -1]) {
        await broker.ask(api, version, before(topic, offset))
        for (const timestamp of [EARLIEST, YESTERDAY]) {
          await broker.ask(ListOffsetsApi, 7, listOffsetsRequest(topic, [{ timestamp }]))
        }
        for (const fetchOffset of [1, 2, 5]) {
          await broker.ask(FetchApi, 12, fetchRequest(topic, [{ fetchOffset }]))
        }
      }
    },
  },
  {
    title: 'refuses an offset outside the log, and a partition that does not exist',
    errors: ['OFFSET_OUT_OF_RANGE', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await topicOfFive(broker)
      for (const offset of [6, -2]) await broker.ask(api, version, before(topic, offset))
      await broker.ask(api, version, before(topic, 0, 1))
      await broker.ask(api, version, before({ name: broker.name('missing') }, 0))
      await broker.ask(api, version, { topics: [{ name: topic.name }] })
    },
  },
  {
    title: 'refuses a topic that is only compacted, and an internal one',
    errors: ['POLICY_VIOLATION', 'INVALID_TOPIC_EXCEPTION'],
    async run(broker, version) {
      const topic = await topicOfFive(broker, { 'cleanup.policy': 'compact' })
      await broker.ask(api, version, before(topic, 1))
      await broker.ask(api, version, before(await broker.offsetsTopic(), 0))
    },
  },
  ...['compact,delete', ''].map((policy) => ({
    title: `serves a topic with cleanup.policy=${policy}`,
    async run(broker, version) {
      await broker.ask(
        api,
        version,
        before(await topicOfFive(broker, { 'cleanup.policy': policy }), 1),
      )
    },
  })),
]
