// By API, the differences that the requests of access-requests.mjs meet. See ../differences.mjs.

import { SETTINGS_OF_NEW_TOPIC, UNKNOWN_PARTITIONS_IN_PLACE } from '../differences.mjs'
import { withListsSorted } from '../normaliser.mjs'

/** Kafka names a topic again for the partitions that it lists last. */
const EACH_TOPIC_ONCE = {
  name: UNKNOWN_PARTITIONS_IN_PLACE.name,
  adapt({ answer }) {
    const topics = new Map()
    for (const topic of answer.responses) {
      const key = topic.topic || topic.topicId
      if (topics.has(key)) topics.get(key).partitions.push(...topic.partitions)
      else topics.set(key, topic)
    }
    answer.responses = withListsSorted([...topics.values()])
  },
}

export const ACCESS_DIFFERENCES = {
  CreateTopics: [SETTINGS_OF_NEW_TOPIC],
  Fetch: [EACH_TOPIC_ONCE],
}
