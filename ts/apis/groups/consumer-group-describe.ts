import { ConsumerGroupDescribeApi } from '../../protocol/generated/apis.js'
import type {
  DescribedGroup,
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponse,
} from '../../protocol/generated/consumer-group-describe.js'
import type { ApiHandler } from '../handler.js'
import { askGroups, type GroupQuestion } from './coordinate.js'
import { NOT_REQUESTED, withGroupOperations } from '../authorized-operations.js'
import { limitRepeats } from './repeats.js'

export const consumerGroupDescribeHandler: ApiHandler<
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponse
> = {
  api: ConsumerGroupDescribeApi,
  handle: (request, exchange, broker) =>
    askGroups(
      exchange,
      broker,
      limitRepeats(request.groupIds, (groupId) => groupId).map(describe),
      (groups) => ({
        throttleTimeMs: 0,
        groups: groups.map((group) =>
          withGroupOperations(group, request.includeAuthorizedOperations),
        ),
      }),
    ),
}

function describe(groupId: string): GroupQuestion<DescribedGroup> {
  return {
    groupId,
    ask: (shard, call) => shard.describeConsumerGroup(groupId, call),
    refusal: (errorCode) => ({
      errorCode,
      errorMessage: null,
      groupId,
      groupState: '',
      groupEpoch: 0,
      assignmentEpoch: 0,
      assignorName: '',
      members: [],
      authorizedOperations: NOT_REQUESTED,
    }),
  }
}
