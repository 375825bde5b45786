// Between a consumer group's topic ids and the topic names in classic members' bytes.

import type { MetadataImage } from '../../metadata/image.js'
import { listPartitions, type Holdings } from '../consumer/member-assignment.js'
import { encodeAssignment } from '../../protocol/consumer-protocol.js'
import type { TopicPartition } from '../records/group-record.js'

/** Leaves out topics that do not exist. */
export function byTopicId(
  image: MetadataImage,
  named: readonly { readonly topic: string; readonly partitions: readonly number[] }[],
): TopicPartition[] {
  return named.flatMap(({ topic, partitions }) => {
    const topicId = image.topicByName(topic)?.id
    return topicId === undefined ? [] : [{ topicId, partitions }]
  })
}

/** In the version of the member's subscription, which is the newest that it is known to read. */
export function assignmentBytes(
  image: MetadataImage,
  assigned: Holdings,
  subscription: Buffer,
): Buffer {
  const assignedPartitions = listPartitions(assigned).flatMap(({ topicId, partitions }) => {
    const topic = image.topicById(topicId)?.name
    return topic === undefined ? [] : [{ topic, partitions }]
  })
  const version = subscription.length < 2 ? 0 : Math.max(subscription.readInt16BE(), 0)
  return encodeAssignment({ assignedPartitions, userData: null }, version)
}
