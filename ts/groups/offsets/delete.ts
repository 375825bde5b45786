// OffsetDelete (KIP-496).

import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type {
  OffsetDeleteRequest,
  OffsetDeleteResponse,
} from '../../protocol/generated/offset-delete.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import type { Operation } from '../operation.js'
import { CONSUMER_PROTOCOL_TYPE } from '../../protocol/consumer-protocol.js'
import { checkGroupId, existingGroup } from '../refusals.js'
import { offsetTombstone } from './offset-store.js'
import { PartitionErrors } from './partition-errors.js'
import { subscriptionTest } from './subscribed.js'

export function deleteOffsets(
  op: Operation,
  { groupId, topics }: OffsetDeleteRequest,
): OffsetDeleteResponse {
  checkGroupId(groupId)
  const group = existingGroup(op, groupId)
  if (!group.isEmpty && group.protocolType !== CONSUMER_PROTOCOL_TYPE) {
    throw new ApiError(ErrorCode.NON_EMPTY_GROUP)
  }

  const errors = new PartitionErrors()
  const known: [topic: string, partition: number][] = []
  for (const { name, partitions } of topics) {
    const topic = op.image.topicByName(name)
    for (const { partitionIndex } of partitions) {
      if (topic?.partitions[partitionIndex]) known.push([name, partitionIndex])
      else errors.add(name, ZERO_UUID, partitionIndex, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
    }
  }

  const isSubscribed = subscriptionTest(op, group)
  for (const [topic, partition] of known) {
    const isRead = isSubscribed(topic)
    if (!isRead && op.state.offsets.has(groupId, topic, partition)) {
      op.writeEach([offsetTombstone(groupId, topic, partition)])
    }
    const code = isRead ? ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC : ErrorCode.NONE
    errors.add(topic, ZERO_UUID, partition, code)
  }
  return { errorCode: ErrorCode.NONE, throttleTimeMs: 0, topics: errors.topics }
}
