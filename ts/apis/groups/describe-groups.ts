import { DescribeGroupsApi } from '../../protocol/generated/apis.js'
import type {
  DescribedGroup,
  DescribeGroupsRequest,
  DescribeGroupsResponse,
} from '../../protocol/generated/describe-groups.js'
import { NOT_REQUESTED } from '../authorized-operations.js'
import type { ApiHandler } from '../handler.js'
import type { GroupQuestion } from './coordinate.js'
import { describeEach } from './describe-each.js'

export const describeGroupsHandler: ApiHandler<DescribeGroupsRequest, DescribeGroupsResponse> = {
  api: DescribeGroupsApi,
  handle: (request, exchange, broker) =>
    describeEach(
      exchange,
      broker,
      request.groups.map(describe),
      request.includeAuthorizedOperations,
    ),
}

function describe(groupId: string): GroupQuestion<DescribedGroup> {
  return {
    groupId,
    ask: (shard, call) => shard.describeGroup(groupId, call),
    refusal: (errorCode) => ({
      errorCode,
      errorMessage: null,
      groupId,
      groupState: '',
      protocolType: '',
      protocolData: '',
      members: [],
      authorizedOperations: NOT_REQUESTED,
    }),
  }
}
