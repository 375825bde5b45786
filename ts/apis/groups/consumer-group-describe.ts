import { undescribedConsumerGroup } from '../../groups/describe.js'
import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { ConsumerGroupDescribeApi } from '../../protocol/generated/apis.js'
import type {
  DescribedGroup,
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponse,
} from '../../protocol/generated/consumer-group-describe.js'
import type { Caller } from '../access/caller.js'
import { inOrder, itemByItem, showing } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { type GroupQuestion, groupRefusal } from './coordinate.js'
import { describeEach } from './describe-each.js'

export const consumerGroupDescribeHandler: ApiHandler<
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponse
> = {
  api: ConsumerGroupDescribeApi,
  access: inOrder(
    itemByItem(
      'groupIds',
      'groups',
      (groupId, caller) => groupRefusal(AclOperation.DESCRIBE, describe(groupId), caller),
      'first',
    ),
    showing((response, caller) => ({
      ...response,
      groups: response.groups.map((group) => visiblePart(group, caller)),
    })),
  ),
  handle: (request, exchange, broker) =>
    describeEach(
      exchange,
      broker,
      request.groupIds.map(describe),
      request.includeAuthorizedOperations,
    ),
}

function describe(groupId: string): GroupQuestion<DescribedGroup> {
  return {
    groupId,
    ask: (shard, call) => shard.describeConsumerGroup(groupId, call),
    refusal: (errorCode) => undescribedConsumerGroup(groupId, errorCode),
  }
}

/** All or nothing, since a part of an assignment would mislead. */
function visiblePart(group: DescribedGroup, caller: Caller): DescribedGroup {
  const isVisible = group.members
    .flatMap(({ assignment, targetAssignment }) => [
      ...assignment.topicPartitions,
      ...targetAssignment.topicPartitions,
    ])
    .every(({ topicName }) => caller.mayOnTopic(AclOperation.DESCRIBE, topicName))
  if (isVisible) return group
  const reason = 'The group is assigned a topic that this client may not describe.'
  return undescribedConsumerGroup(group.groupId, ErrorCode.TOPIC_AUTHORIZATION_FAILED, reason)
}
