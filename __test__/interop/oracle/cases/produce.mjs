import { FetchApi, ProduceApi } from '#dist/protocol/generated/apis.js'

import { buildBatch } from '../../../support/batches.mjs'
import {
  LOG_START_IN_REFUSALS,
  REPEATED_PARTITION,
  TRANSACTIONAL_BATCH_FAILS_ALONE,
} from '../differences.mjs'
import { fetchRequest, produceRequest, recordsAt, topicData, UNKNOWN_ID } from '../requests.mjs'
import { batchCases } from './produce-batches.mjs'
import { idempotenceCases } from './produce-idempotence.mjs'
import { transactionalCases } from './transactions/produce.mjs'
import { produceCases as throttlingCases } from './quotas/throttling.mjs'

export const api = ProduceApi

const to = (index, ...times) => ({
  index,
  records: buildBatch({ records: recordsAt(0, ...times) }),
})
const readBack = (broker, topic, partitions) =>
  broker.ask(FetchApi, 12, fetchRequest(topic, partitions))

const PRODUCER = { producerId: 7, producerEpoch: 0, baseSequence: 0 }
const TRANSACTIONAL = {
  records: buildBatch({ ...PRODUCER, transactional: true, records: recordsAt(0) }),
}

const requestCases = [
  {
    title: 'appends to several topics and partitions at once',
    async run(broker, version) {
      const a = await broker.createTopic({ suffix: 'a', partitions: 2 })
      const b = await broker.createTopic({ suffix: 'b' })
      for (const acks of [1, -1]) {
        const topics = [topicData(a, [to(1, 1), to(0, 2, 3)]), topicData(b, [to(0, 4)])]
        const answer = await broker.client.send(api, version, {
          acks,
          timeoutMs: 30_000,
          topicData: topics,
        })
        // Version 13 has no names to sort by.
        const responses = answer.responses.toSorted((x) => (x.topicId === a.id ? -1 : 1))
        await broker.note(api, version, { ...answer, responses })
      }
      await readBack(broker, a, [{ partition: 0 }, { partition: 1 }])
    },
  },
  {
    title: 'keeps the order of pipelined requests, and does not answer acks=0',
    async run(broker, version) {
      const topic = await broker.createTopic()
      const answers = [0, -1, 0, 1, -1, 0].flatMap((acks, index) => {
        const request = produceRequest(topic, [to(0, index)], { acks })
        if (acks !== 0) return broker.ask(api, version, request)
        broker.client.sendOnly(api, version, request)
        return []
      })
      await Promise.all([...answers, readBack(broker, topic)])
    },
  },
  {
    title: 'hangs up when a request with acks=0 fails',
    errors: ['CLOSED'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      await broker.ask(api, version, produceRequest(topic, [to(0), to(1)], { acks: 0 }))
      await readBack(broker, topic)
    },
  },
  {
    title: 'refuses other values of acks',
    errors: ['INVALID_REQUIRED_ACKS', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      for (const acks of [2, -2]) {
        await broker.ask(api, version, produceRequest(topic, [to(0), to(1)], { acks }))
      }
      await readBack(broker, topic)
    },
  },
  {
    title: 'does not time out when there is no replica to wait for',
    async run(broker, version) {
      const topic = await broker.createTopic()
      for (const timeoutMs of [0, -1]) {
        await broker.ask(api, version, produceRequest(topic, [to(0)], { timeoutMs }))
      }
    },
  },
  {
    title: 'caps min.insync.replicas at the number of replicas',
    async run(broker, version) {
      const topic = await broker.createTopic({ configs: { 'min.insync.replicas': '2' } })
      await broker.ask(api, version, produceRequest(topic, [to(0)]))
      await readBack(broker, topic)
    },
  },
  {
    title: 'refuses unknown topics and partitions, and stores the rest',
    errors: ['UNKNOWN_TOPIC_ID', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      await broker.ask(api, version, produceRequest(topic, [to(1), to(0), to(-1)]))
      for (const unknown of [
        { name: broker.name('missing'), id: UNKNOWN_ID },
        { name: '../x' },
        {},
      ]) {
        await broker.ask(api, version, produceRequest(unknown, [to(0)]))
      }
      await readBack(broker, topic)
    },
  },
  {
    title: 'answers a partition that the request holds twice',
    differences: [REPEATED_PARTITION],
    async run(broker, version) {
      const topic = await broker.createTopic()
      await broker.ask(api, version, produceRequest(topic, [to(0), to(0)]))
    },
  },
  {
    title: 'answers empty lists',
    async run(broker, version) {
      await broker.ask(api, version, { acks: -1, topicData: [] })
      await broker.ask(api, version, produceRequest(await broker.createTopic(), []))
    },
  },
  {
    title: 'refuses an internal topic',
    errors: ['INVALID_TOPIC_EXCEPTION'],
    async run(broker, version) {
      await broker.ask(api, version, produceRequest(await broker.offsetsTopic(), [to(0)]))
    },
  },
  {
    title: 'refuses a transactional batch without a transactional id',
    errors: ['TRANSACTIONAL_ID_AUTHORIZATION_FAILED'],
    differences: [TRANSACTIONAL_BATCH_FAILS_ALONE, LOG_START_IN_REFUSALS],
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 2 })
      await broker.ask(api, version, produceRequest(topic, [TRANSACTIONAL, to(1)]))
      await readBack(broker, topic)
    },
  },
  {
    title: 'ignores a transactional id on a plain batch',
    async run(broker, version) {
      const topic = await broker.createTopic()
      await broker.ask(api, version, produceRequest(topic, [to(0)], { transactionalId: 'unused' }))
    },
  },
]

export const cases = [
  ...throttlingCases,
  ...requestCases,
  ...batchCases,
  ...idempotenceCases,
  ...transactionalCases,
]
