import { CreatePartitionsApi } from '#dist/protocol/generated/apis.js'

import { ILLEGAL_NAMES } from '../../requests.mjs'
import { askUnordered, showTopics } from './steps.mjs'

export const api = CreatePartitionsApi

const growth = ({ name }, count, ...replicaLists) => ({
  name,
  count,
  assignments: replicaLists.length === 0 ? null : replicaLists.map((brokerIds) => ({ brokerIds })),
})

const grow = (broker, version, topics, fields) =>
  askUnordered(broker, api, version, { topics, timeoutMs: 30_000, ...fields }, 'results')

export const cases = [
  {
    title: 'adds partitions by count and by assignment',
    async run(broker, version) {
      const counted = await broker.createTopic({ suffix: 'counted' })
      const assigned = await broker.createTopic({ suffix: 'assigned', partitions: 2 })
      await grow(broker, version, [growth(counted, 3), growth(assigned, 4, [1], [1])])
      await showTopics(broker, counted, assigned)
    },
  },
  {
    title: 'adds nothing for a bad count or assignment, or when asked only to validate',
    errors: ['INVALID_PARTITIONS', 'INVALID_REPLICA_ASSIGNMENT', 'INVALID_REQUEST'],
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 2 })
      for (const asked of [
        ...[2, 1, 0, -1].map((count) => growth(topic, count)),
        ...[[], [2], [1, 1]].map((replicas) => growth(topic, 3, replicas)),
        growth(topic, 4, [1]),
        { ...growth(topic, 3), assignments: [] },
      ]) {
        await grow(broker, version, [asked])
      }
      await grow(broker, version, [growth(topic, 3), growth(topic, 4)])
      await grow(broker, version, [growth(topic, 3)], { validateOnly: true })
      await showTopics(broker, topic)
    },
  },
  {
    title: 'refuses unknown topics, and serves the others',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      const names = [topic.name, broker.name('missing'), ...ILLEGAL_NAMES]
      await grow(
        broker,
        version,
        names.map((name) => growth({ name }, 2)),
      )
      await showTopics(broker, topic)
    },
  },
  {
    title: 'refuses too many partitions at once',
    errors: ['POLICY_VIOLATION'],
    async run(broker, version) {
      await grow(broker, version, [growth(await broker.createTopic(), 10_002)], {
        validateOnly: true,
      })
    },
  },
]
