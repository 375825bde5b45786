import { DescribeTopicPartitionsApi } from '#dist/protocol/generated/apis.js'

import { ILLEGAL_NAMES } from '../../requests.mjs'
import { EMPTY_TOPIC_NAME } from './differences.mjs'

export const api = DescribeTopicPartitionsApi

async function createTopics(broker) {
  const b = await broker.createTopic({ suffix: 'b', partitions: 2 })
  const a = await broker.createTopic({ suffix: 'a', partitions: 3 })
  return [b, a].map(({ name }) => ({ name }))
}

export const cases = [
  {
    title: 'pages through topics in the order of their names',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const known = await createTopics(broker)
      const topics = [...known, ...known, { name: broker.name('absent') }]
      for (const responsePartitionLimit of [2000, 5, 3, 2, 0, -1]) {
        let cursor = null
        do {
          const request = { topics, responsePartitionLimit, cursor }
          cursor = (await broker.ask(api, version, request)).nextCursor
        } while (cursor !== null)
      }
    },
  },
  {
    title: 'takes no topics to mean all from the cursor on',
    async run(broker, version) {
      await createTopics(broker)
      const cursor = { topicName: broker.prefix, partitionIndex: 1 }
      await broker.ask(api, version, { topics: [], responsePartitionLimit: 4, cursor })
    },
  },
  {
    title: 'marks internal topics, and refuses illegal names',
    errors: ['INVALID_TOPIC_EXCEPTION'],
    async run(broker, version) {
      const names = [(await broker.offsetsTopic()).name, ...ILLEGAL_NAMES.filter(Boolean)]
      await broker.ask(api, version, { topics: names.map((name) => ({ name })) })
    },
  },
  {
    title: 'refuses the empty name',
    errors: ['UNKNOWN_SERVER_ERROR'],
    differences: [EMPTY_TOPIC_NAME],
    run: (broker, version) => broker.ask(api, version, { topics: [{ name: '' }] }),
  },
  {
    title: 'refuses a cursor outside the request, but not one past the last partition',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      const topics = await createTopics(broker)
      for (const [suffix, partitionIndex] of [
        ['c', 0],
        ['a', -1],
        ['a', 3],
        ['a', 99],
      ]) {
        const cursor = { topicName: broker.name(suffix), partitionIndex }
        await broker.ask(api, version, { topics, cursor })
      }
    },
  },
]
