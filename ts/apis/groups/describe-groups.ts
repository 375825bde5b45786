import { DescribeGroupsApi } from '../../protocol/generated/apis.js'
import type {
  DescribedGroup,
  DescribeGroupsRequest,
  DescribeGroupsResponse,
} from '../../protocol/generated/describe-groups.js'
import type { ApiHandler } from '../handler.js'
import { askGroups, type GroupQuestion } from './coordinate.js'
import { NOT_REQUESTED, withGroupOperations } from '../authorized-operations.js'
import { limitRepeats } from './repeats.js'

export const describeGroupsHandler: ApiHandler<DescribeGroupsRequest, DescribeGroupsResponse> = {
  api: DescribeGroupsApi,
  handle: (request, exchange, broker) =>
    askGroups(
      exchange,
      broker,
      limitRepeats(request.groups, (groupId) => groupId).map(describe),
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
