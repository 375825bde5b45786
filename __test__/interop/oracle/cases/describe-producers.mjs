import { DescribeProducersApi } from '#dist/protocol/generated/apis.js'

import { recordsAt } from '../requests.mjs'
import { describeProducersCases } from './transactions/reads.mjs'

export const api = DescribeProducersApi

export const cases = [
  {
    title: "gives a producer's epoch, last sequence and last timestamp",
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 2 })
      const producer = { producerId: 77n, producerEpoch: 3 }
      await broker.append(topic, { records: recordsAt(1, 2), ...producer, baseSequence: 0 })
      await broker.append(topic, { records: recordsAt(9, 5), ...producer, baseSequence: 2 })
      await broker.append(topic, { records: recordsAt(20) })
      await broker.ask(api, version, { topics: [{ name: topic.name, partitionIndexes: [1, 0] }] })
    },
  },
  {
    title: 'refuses illegal names and partitions that do not exist',
    errors: ['INVALID_TOPIC_EXCEPTION', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const { name: existing } = await broker.createTopic()
      const names = [existing, broker.name('missing'), '../x']
      await broker.ask(api, version, {
        topics: names.map((name) => ({ name, partitionIndexes: [1] })),
      })
    },
  },
  ...describeProducersCases,
]
