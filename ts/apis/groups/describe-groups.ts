import { AclOperation, OPERATIONS_OMITTED } from '../../protocol/acl.js'
import { DescribeGroupsApi } from '../../protocol/generated/apis.js'
import type {
  DescribedGroup,
  DescribeGroupsRequest,
  DescribeGroupsResponse,
} from '../../protocol/generated/describe-groups.js'
import { itemByItem } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { type GroupQuestion, groupRefusal } from './coordinate.js'
import { describeEach } from './describe-each.js'

export const describeGroupsHandler: ApiHandler<DescribeGroupsRequest, DescribeGroupsResponse> = {
  api: DescribeGroupsApi,
  access: itemByItem(
    'groups',
    'groups',
    (groupId, caller) => groupRefusal(AclOperation.DESCRIBE, describe(groupId), caller),
    'first',
  ),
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
      authorizedOperations: OPERATIONS_OMITTED,
    }),
  }
}
