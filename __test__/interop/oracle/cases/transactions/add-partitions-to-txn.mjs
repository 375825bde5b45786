import { AddPartitionsToTxnApi } from '#dist/protocol/generated/apis.js'

import { REPEATED_NAME } from './differences.mjs'
import {
  addPartitions,
  describe,
  FENCED,
  inEveryState,
  partitionsOf,
  strangersTo,
} from './steps.mjs'

export const api = AddPartitionsToTxnApi

const addFirst = (broker, version, identity, { topic, variant }) =>
  addPartitions(broker, version, identity, [partitionsOf(topic)], variant === 'verify')

export const cases = [
  {
    title: 'opens a transaction, adds to it, and takes a partition again',
    differences: [REPEATED_NAME],
    async run(broker, version) {
      const a = await broker.createTopic({ suffix: 'a', partitions: 3 })
      const b = await broker.createTopic({ suffix: 'b' })
      const producer = await broker.producer()
      for (const topics of [
        [partitionsOf(a, [2])],
        [partitionsOf(b), partitionsOf(a, [2, 0])],
        [partitionsOf(a, [0, 0])],
      ]) {
        await addPartitions(broker, version, producer.identity, topics)
        await describe(broker, producer)
      }
    },
  },
  {
    title: 'adds nothing if one partition does not exist',
    errors: ['OPERATION_NOT_ATTEMPTED', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      const producer = await broker.producer()
      for (const topics of [
        [partitionsOf(topic, [0, 1, -1])],
        [partitionsOf(topic), partitionsOf({ name: broker.name('missing') })],
        [partitionsOf({ name: '../x' })],
      ]) {
        await addPartitions(broker, version, producer.identity, topics)
      }
      await describe(broker, producer)
    },
  },
  {
    title: 'adds nothing if a client names an internal topic',
    versions: '0-3',
    errors: ['OPERATION_NOT_ATTEMPTED', 'TOPIC_AUTHORIZATION_FAILED', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      const producer = await broker.producer()
      for (const name of ['__consumer_offsets', '__transaction_state', '__share_group_state']) {
        const topics = [partitionsOf(topic, [0, 1]), partitionsOf({ name })]
        await addPartitions(broker, version, producer.identity, topics)
      }
      await describe(broker, producer)
    },
  },
  {
    title: 'is sent no partitions',
    async run(broker, version) {
      const producer = await broker.producer()
      await addPartitions(broker, version, producer.identity, [])
      await describe(broker, producer)
    },
  },
  {
    title: 'refuses ids that it has not given out',
    errors: [...FENCED, 'INVALID_PRODUCER_ID_MAPPING', 'INVALID_REQUEST'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      for (const identity of strangersTo(broker, await broker.producer())) {
        for (const variant of version < 4 ? ['add'] : ['add', 'verify'])
          await addFirst(broker, version, identity, { topic, variant })
      }
    },
  },
  {
    title: 'verifies some partitions and adds others, for several transactions at once',
    versions: '4+',
    errors: ['PRODUCER_FENCED', 'TRANSACTION_ABORTABLE'],
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 2 })
      const [a, b, c] = await Promise.all(
        ['a', 'b', 'c'].map((suffix) => broker.producer({ suffix })),
      )
      await a.send(topic.name, ['open'])
      const topics = [partitionsOf(topic, [0, 1])]
      await broker.ask(api, version, {
        transactions: [
          { ...a.identity, topics, verifyOnly: true },
          { ...b.identity, topics },
          { ...c.identity, topics, producerEpoch: 7 },
        ],
      })
      for (const producer of [a, b, c]) await describe(broker, producer)
    },
  },
  ...inEveryState('answers an addition', addFirst, {
    variants: ['add'],
    versions: '3-4',
    errors: ['PRODUCER_FENCED'],
  }),
  ...inEveryState('answers a verification', addFirst, {
    variants: ['verify'],
    versions: '5',
    errors: ['PRODUCER_FENCED', 'TRANSACTION_ABORTABLE'],
    errorsIfOpen: ['PRODUCER_FENCED'],
  }),
]
