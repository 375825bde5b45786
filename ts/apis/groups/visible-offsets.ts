import { AclOperation } from '../../protocol/acl.js'
import type { OffsetFetchResponsePartitions } from '../../protocol/generated/offset-fetch.js'
import type { Caller, TopicKey } from '../access/caller.js'

const FIRST_VERSION_WITH_TOPIC_IDS = 10

interface TopicOffsets extends TopicKey {
  readonly partitions: OffsetFetchResponsePartitions[]
}

/**
 * A group's offsets in the topics that the caller may describe. Any other topic gets an error if
 * the request named it, and is left out of a listing of all.
 */
export function visibleOffsets<Topic extends TopicOffsets>(
  topics: readonly Topic[],
  isListing: boolean,
  caller: Caller,
): Topic[] {
  const byId = caller.version >= FIRST_VERSION_WITH_TOPIC_IDS
  if (isListing) {
    return topics.filter((topic) => {
      const name = caller.nameOf(topic, byId)
      return name !== undefined && caller.hasOnTopic(AclOperation.DESCRIBE, name)
    })
  }
  return topics.map((topic) => {
    const errorCode = caller.topicRefusal(AclOperation.DESCRIBE, topic, byId)
    if (errorCode === undefined) return topic
    const partitions = topic.partitions.map(({ partitionIndex }) =>
      noOffset(partitionIndex, errorCode),
    )
    return { ...topic, partitions }
  })
}

export function noOffset(partitionIndex: number, errorCode: number): OffsetFetchResponsePartitions {
  return { partitionIndex, committedOffset: -1, committedLeaderEpoch: -1, metadata: '', errorCode }
}
