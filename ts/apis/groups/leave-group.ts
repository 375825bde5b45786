import { AclOperation } from '../../protocol/acl.js'
import { LeaveGroupApi } from '../../protocol/generated/apis.js'
import type { LeaveGroupRequest, LeaveGroupResponse } from '../../protocol/generated/leave-group.js'
import { onGroup } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { askGroup } from './coordinate.js'

export const leaveGroupHandler: ApiHandler<LeaveGroupRequest, LeaveGroupResponse> = {
  api: LeaveGroupApi,
  access: onGroup(AclOperation.READ, refusal),
  handle: (request, exchange, broker) =>
    askGroup(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.leaveGroup(request, call),
      refusal,
    }),
}

function refusal(errorCode: number): LeaveGroupResponse {
  return { throttleTimeMs: 0, errorCode, members: [] }
}
