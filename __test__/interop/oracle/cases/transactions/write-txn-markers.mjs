import { DescribeProducersApi, WriteTxnMarkersApi } from '#dist/protocol/generated/apis.js'

import { readCommitted, succeed } from './steps.mjs'

export const api = WriteTxnMarkersApi

const STRANGER = { producerId: 2n ** 62n, producerEpoch: 3 }

function markerFor({ producerId, producerEpoch }, { name }, fields) {
  const topics = [{ name, partitionIndexes: [0] }]
  return { producerId, producerEpoch, transactionResult: false, topics, ...fields }
}

const write = (broker, version, ...markers) => broker.ask(api, version, { markers })

async function look(broker, topic) {
  await readCommitted(broker, topic)
  const topics = [{ name: topic.name, partitionIndexes: [0] }]
  await broker.ask(DescribeProducersApi, 0, { topics })
}

export const cases = [
  {
    title: 'ends transactions without their coordinator, and takes a marker twice',
    async run(broker, version) {
      const topic = await broker.createTopic()
      const producer = await broker.producer()
      for (const transactionResult of [false, true]) {
        await producer.send(topic.name, [`committed: ${transactionResult}`])
        // After a higher epoch, Klamm would take the real coordinator for deposed.
        const marker = markerFor(producer, topic, { transactionResult, coordinatorEpoch: 0 })
        await write(broker, version, marker)
        await write(broker, version, marker)
      }
      await look(broker, topic)
    },
  },
  {
    title: 'writes markers of several producers to several partitions',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 3 })
      const topics = [
        { name: topic.name, partitionIndexes: [1, 3, 0] },
        { name: broker.name('missing'), partitionIndexes: [0] },
      ]
      await write(
        broker,
        version,
        markerFor(STRANGER, topic, { topics }),
        markerFor({ producerId: 5n, producerEpoch: 0 }, topic, {
          topics: [{ name: topic.name, partitionIndexes: [2] }],
          transactionResult: true,
        }),
      )
      await readCommitted(broker, topic, [{ partition: 0 }, { partition: 1 }, { partition: 2 }])
    },
  },
  {
    title: 'refuses an older epoch of the producer or of the coordinator',
    errors: ['INVALID_PRODUCER_EPOCH', 'TRANSACTION_COORDINATOR_FENCED'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      for (const fields of [
        { coordinatorEpoch: 5 },
        { coordinatorEpoch: 5, producerEpoch: 2 },
        { coordinatorEpoch: 4 },
        { coordinatorEpoch: 4, producerEpoch: 4 },
        { coordinatorEpoch: -1 },
        { coordinatorEpoch: 6, producerEpoch: 4 },
      ]) {
        await write(broker, version, markerFor(STRANGER, topic, fields))
      }
      await look(broker, topic)
    },
  },
  {
    title: 'ends a transaction of the second generation only with a higher epoch',
    versions: '2+',
    errors: ['INVALID_PRODUCER_EPOCH'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      const producer = await broker.producer({ generation: 2 })
      await succeed(producer.init())
      await producer.send(topic.name, ['open'])
      for (const producerEpoch of [0, 1, 2, 2, 1]) {
        const fields = { producerEpoch, transactionVersion: 2, transactionResult: true }
        await write(broker, version, markerFor(producer, topic, fields))
      }
      await look(broker, topic)
    },
  },
  {
    title: 'is sent a marker for no partitions',
    async run(broker, version) {
      await write(broker, version, markerFor(STRANGER, {}, { topics: [] }))
    },
  },
]
