import { LeaveGroupApi } from '../../protocol/generated/apis.js'
import type { LeaveGroupRequest, LeaveGroupResponse } from '../../protocol/generated/leave-group.js'
import type { ApiHandler } from '../handler.js'
import { askGroup } from './coordinate.js'

export const leaveGroupHandler: ApiHandler<LeaveGroupRequest, LeaveGroupResponse> = {
  api: LeaveGroupApi,
  handle: (request, exchange, broker) =>
    askGroup(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.leaveGroup(request, call),
      refusal: (errorCode) => ({ throttleTimeMs: 0, errorCode, members: [] }),
    }),
}
