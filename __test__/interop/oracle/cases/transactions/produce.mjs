import { ProduceApi } from '#dist/protocol/generated/apis.js'

import { markerBatch, transactionalBatch } from '../../../../support/transactions.mjs'
import { produceRequest } from '../../requests.mjs'
import { ABORTED_BEYOND_RECORDS, NO_PRODUCER_ID } from './differences.mjs'
import { describe, inEveryState, readCommitted, strangersTo, succeed } from './steps.mjs'

const api = ProduceApi

const OUTSIDE = ['INVALID_TXN_STATE', 'TRANSACTION_ABORTABLE']

const generationOf = (version) => (version < 12 ? 1 : 2)

function write(broker, version, identity, topic, fields, indexes = [0]) {
  const records = transactionalBatch(identity, ['one', 'two'], fields)
  const partitions = indexes.map((index) => ({ index, records }))
  const { transactionalId } = identity
  return broker.ask(api, version, produceRequest(topic, partitions, { transactionalId }))
}

/** `steps` gets a producer of the version's generation, and a `send` that notes its answer. */
function writes(title, steps, fields) {
  return {
    title,
    ...fields,
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 2 })
      const producer = await broker.producer({ generation: generationOf(version) })
      const send = (batch, indexes) =>
        write(broker, version, producer.identity, topic, batch, indexes)
      const add = async (partitions) => {
        if (producer.generation === 1) await succeed(producer.addPartitions(topic.name, partitions))
      }
      await steps({ broker, version, topic, producer, send, add })
      await describe(broker, producer)
      await readCommitted(broker, topic, [{ partition: 0 }, { partition: 1 }])
    },
  }
}

const cases = [
  writes(
    'writes in a transaction, with sequences checked and a resent batch stored once',
    async ({ producer, send, add }) => {
      await add([0, 1])
      for (const baseSequence of [0, 0, 5, 2]) await send({ baseSequence }, [0, 1])
      await send({ baseSequence: 4, compression: 'gzip' })
      await succeed(producer.commit())
    },
    { errors: ['OUT_OF_ORDER_SEQUENCE_NUMBER'] },
  ),
  writes(
    'is sent partitions that are in the transaction, outside it and missing',
    async ({ producer, send, add }) => {
      await add([0])
      await send({}, [0, 1, 2])
      await succeed(producer.abort())
    },
    { errors: [...OUTSIDE, 'UNKNOWN_TOPIC_OR_PARTITION'] },
  ),
  writes(
    'refuses a batch that arrives after its transaction was aborted',
    async ({ broker, version, topic, producer }) => {
      await producer.send(topic.name, ['one', 'two'])
      const { identity } = producer
      await succeed(producer.abort())
      await producer.settled()
      for (const baseSequence of [2, 0])
        await write(broker, version, identity, topic, { baseSequence })
    },
    { errors: [...OUTSIDE, 'INVALID_PRODUCER_EPOCH'] },
  ),
  writes(
    'refuses a producer that a newer one has fenced, where it has written and elsewhere',
    async ({ broker, topic, producer, send }) => {
      await producer.send(topic.name, ['one', 'two'])
      await broker.producer()
      await send({ baseSequence: 2 }, [0])
      await send({}, [1])
    },
    { errors: ['INVALID_PRODUCER_EPOCH'] },
  ),
  writes(
    'refuses a plain batch from a producer whose transaction is open',
    async ({ topic, producer, send }) => {
      await producer.send(topic.name, ['one', 'two'])
      await send({ baseSequence: 2, transactional: false })
      await succeed(producer.commit())
    },
    { errors: ['INVALID_TXN_STATE'] },
  ),
  writes(
    'starts each transaction of the second generation at sequence 0',
    async ({ producer, send }) => {
      for (const baseSequence of [2, 0]) await send({ baseSequence })
      await succeed(producer.commit())
      await producer.settled()
      for (const baseSequence of [2, 0]) await send({ baseSequence })
    },
    { versions: '12+', errors: ['OUT_OF_ORDER_SEQUENCE_NUMBER'] },
  ),
  writes(
    'refuses a marker from a producer',
    async ({ broker, version, topic, producer }) => {
      await producer.send(topic.name, ['one', 'two'])
      const records = markerBatch({ ...producer.identity, isCommit: true }, { baseSequence: 2 })
      const { transactionalId } = producer
      await broker.ask(api, version, produceRequest(topic, [{ records }], { transactionalId }))
    },
    { errors: ['INVALID_RECORD'] },
  ),
  writes(
    'refuses a transactional batch with ids that no coordinator has given out',
    async ({ broker, version, topic, producer }) => {
      const strangers = strangersTo(broker, producer).filter(({ producerId }) => producerId >= 0n)
      for (const identity of strangers) await write(broker, version, identity, topic)
    },
    { errors: ['INVALID_PRODUCER_EPOCH', 'INVALID_PRODUCER_ID_MAPPING', 'INVALID_REQUEST'] },
  ),
  {
    title: 'is sent a transactional batch without a producer id',
    differences: [NO_PRODUCER_ID],
    async run(broker, version) {
      const { identity } = await broker.producer()
      await write(broker, version, { ...identity, producerId: -1n }, await broker.createTopic())
    },
  },
  ...inEveryState(
    'answers a transactional batch',
    (broker, version, identity, { topic, producer }) =>
      write(broker, version, identity, topic, { baseSequence: producer.nextSequence(topic.name) }),
    {
      versions: '10-12',
      errors: [...OUTSIDE, 'INVALID_PRODUCER_EPOCH'],
      differencesIn: {
        'an abort behind it': [ABORTED_BEYOND_RECORDS],
        'an abort of the second generation behind it': [ABORTED_BEYOND_RECORDS],
      },
      errorsIfOpen: ['INVALID_PRODUCER_EPOCH'],
    },
  ),
]

// Kafka verifies concurrent writes together, and gives all the codes that the first one's version knows.
export const transactionalCases = cases.map((one) => ({ ...one, oneVersionAtATime: true }))
