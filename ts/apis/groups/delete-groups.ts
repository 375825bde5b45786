import { AclOperation } from '../../protocol/acl.js'
import { DeleteGroupsApi } from '../../protocol/generated/apis.js'
import type {
  DeletableGroupResult,
  DeleteGroupsRequest,
  DeleteGroupsResponse,
} from '../../protocol/generated/delete-groups.js'
import { itemByItem } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { askGroups, type GroupQuestion, groupRefusal } from './coordinate.js'

export const deleteGroupsHandler: ApiHandler<DeleteGroupsRequest, DeleteGroupsResponse> = {
  api: DeleteGroupsApi,
  access: itemByItem(
    'groupsNames',
    'results',
    (groupId, caller) => groupRefusal(AclOperation.DELETE, deletion(groupId), caller),
    'last',
  ),
  handle: (request, exchange, broker) =>
    askGroups(exchange, broker, [...new Set(request.groupsNames)].map(deletion), (results) => ({
      throttleTimeMs: 0,
      results,
    })),
}

function deletion(groupId: string): GroupQuestion<DeletableGroupResult> {
  return {
    groupId,
    ask: (shard, call) => shard.deleteGroup(groupId, call),
    refusal: (errorCode) => ({ groupId, errorCode, errorMessage: null }),
  }
}
