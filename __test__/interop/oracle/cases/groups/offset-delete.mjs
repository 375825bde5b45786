import { OffsetDeleteApi } from '#dist/protocol/generated/apis.js'

import { offering, subscribedTo } from './classic-member.mjs'
import { inGroup, offsetAt, topicWith } from './group.mjs'

export const api = OffsetDeleteApi

const partitionsOf = (topic, ...indexes) =>
  topicWith(topic, ...indexes.map((partitionIndex) => ({ partitionIndex })))

/** Two topics, with offsets for both partitions of each. */
async function committedTopics(group, broker) {
  const topics = []
  for (const suffix of ['read', 'unread'])
    topics.push(await broker.createTopic({ suffix, partitions: 2 }))
  await group.commit(topics.map((topic) => topicWith(topic, offsetAt(0, 1), offsetAt(1, 2))))
  return topics
}

async function deleteFirstPartitions(group, topics) {
  await group.ask(api, { topics: topics.map((topic) => partitionsOf(topic, 0)) })
  await group.fetchOffsets(null)
}

export const cases = inGroup(api, [
  {
    title: 'deletes the offsets of a group without members, also twice',
    async run(group, broker) {
      const topics = await committedTopics(group, broker)
      await deleteFirstPartitions(group, topics)
      await deleteFirstPartitions(group, topics)
      await deleteFirstPartitions(group, [])
    },
  },
  {
    title: 'spares the topics that a classic group reads',
    errors: ['GROUP_SUBSCRIBED_TO_TOPIC'],
    async run(group, broker) {
      const topics = await committedTopics(group, broker)
      const [a] = await group.stable(subscribedTo(topics[0]))
      await deleteFirstPartitions(group, topics)
      await a.leave()
      await deleteFirstPartitions(group, topics)
    },
  },
  {
    title: 'spares the topics that a consumer group reads',
    errors: ['GROUP_SUBSCRIBED_TO_TOPIC'],
    async run(group, broker) {
      const topics = await committedTopics(group, broker)
      const a = await group.consumer('a', [topics[0]])
      await a.join()
      await deleteFirstPartitions(group, topics)
      await a.leave()
      await deleteFirstPartitions(group, topics)
    },
  },
  {
    title: 'spares every topic where it cannot tell what the members read',
    errors: ['GROUP_SUBSCRIBED_TO_TOPIC', 'NON_EMPTY_GROUP'],
    async run(group, broker) {
      const topics = await committedTopics(group, broker)
      for (const fields of [offering('range'), { protocolType: 'connect' }]) {
        const [a] = await group.stable(fields)
        await deleteFirstPartitions(group, topics)
        await a.leave()
      }
    },
  },
  {
    title: 'refuses unknown groups, topics and partitions',
    errors: ['INVALID_GROUP_ID', 'GROUP_ID_NOT_FOUND', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(group, broker) {
      const [topic] = await committedTopics(group, broker)
      const topics = [
        partitionsOf(topic, 0, 2, -1),
        partitionsOf({ name: broker.name('missing') }, 0),
      ]
      for (const groupId of ['', broker.name('missing'), group.id]) {
        await group.ask(api, { groupId, topics })
      }
      await group.fetchOffsets(null)
    },
  },
])
