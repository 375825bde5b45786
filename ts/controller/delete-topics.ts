import { existingTopic } from '../metadata/existing-topic.js'
import type { MetadataImage } from '../metadata/image.js'
import type { RemoveTopicRecord } from '../metadata/records.js'
import { ApiError, ErrorCode, invalidRequest } from '../protocol/errors.js'
import type { DeletableTopicResult, DeleteTopicState } from '../protocol/generated/delete-topics.js'
import { ZERO_UUID } from '../protocol/uuid.js'
import { checkChangeCount, type Decision, outcomeOf, repeatedIn } from './decision.js'
import { checkMayBeDeleted } from './internal-topics.js'

/** Each topic goes or fails by itself. One that the request has twice stays, with one result. */
export function deleteTopics(
  image: MetadataImage,
  topics: readonly DeleteTopicState[],
): Decision<DeletableTopicResult[]> {
  checkChangeCount(topics.length, 'topics')
  const repeated = repeatedIn(topics.map(keyOf))
  const distinct = new Map(topics.map((asked) => [keyOf(asked), asked]))
  const records: RemoveTopicRecord[] = []
  const results: DeletableTopicResult[] = []

  for (const [key, asked] of distinct) {
    let { name, topicId } = asked
    const byId = name === null && !repeated.has(key) ? image.topicById(topicId) : undefined
    // The entry that has the same topic by name answers for both.
    if (byId && distinct.has(keyOf({ name: byId.name, topicId: ZERO_UUID }))) continue
    const outcome = outcomeOf(() => {
      if ((name === null) === (topicId === ZERO_UUID)) {
        throw invalidRequest('Give either the name of a topic or its id, and not both.')
      }
      if (repeated.has(key)) throw invalidRequest('The request has this topic more than once.')
      const topic = name === null ? byId : existingTopic(image, name)
      if (!topic) {
        throw new ApiError(ErrorCode.UNKNOWN_TOPIC_ID, `There is no topic with the id ${topicId}.`)
      }
      name = topic.name
      topicId = topic.id
      if (asked.name !== null && distinct.has(keyOf({ name: null, topicId }))) {
        throw invalidRequest('The request has this topic both by name and by id.')
      }
      checkMayBeDeleted(name)
      records.push({ type: 'removeTopic', id: topicId })
    })
    results.push({ name, topicId, ...outcome })
  }
  return { records, response: results }
}

function keyOf({ name, topicId }: DeleteTopicState): string {
  return name === null ? topicId : `${topicId} ${name}`
}
