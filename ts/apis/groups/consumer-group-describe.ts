import { ConsumerGroupDescribeApi } from '../../protocol/generated/apis.js'
import type {
  DescribedGroup,
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponse,
} from '../../protocol/generated/consumer-group-describe.js'
import { NOT_REQUESTED } from '../authorized-operations.js'
import type { ApiHandler } from '../handler.js'
import type { GroupQuestion } from './coordinate.js'
import { describeEach } from './describe-each.js'

export const consumerGroupDescribeHandler: ApiHandler<
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponse
> = {
  api: ConsumerGroupDescribeApi,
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
