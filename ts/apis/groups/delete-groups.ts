import { DeleteGroupsApi } from '../../protocol/generated/apis.js'
import type {
  DeletableGroupResult,
  DeleteGroupsRequest,
  DeleteGroupsResponse,
} from '../../protocol/generated/delete-groups.js'
import type { ApiHandler } from '../handler.js'
import { askGroups, type GroupQuestion } from './coordinate.js'

export const deleteGroupsHandler: ApiHandler<DeleteGroupsRequest, DeleteGroupsResponse> = {
  api: DeleteGroupsApi,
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
