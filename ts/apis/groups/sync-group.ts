import { SyncGroupApi } from '../../protocol/generated/apis.js'
import type { SyncGroupRequest, SyncGroupResponse } from '../../protocol/generated/sync-group.js'
import type { ApiHandler } from '../handler.js'
import { askGroupAndWait } from './coordinate.js'

export const syncGroupHandler: ApiHandler<SyncGroupRequest, SyncGroupResponse> = {
  api: SyncGroupApi,
  handle: (request, exchange, broker) =>
    askGroupAndWait(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.syncGroup(request, call),
      refusal: (errorCode) => ({
        throttleTimeMs: 0,
        errorCode,
        protocolType: null,
        protocolName: null,
        assignment: Buffer.alloc(0),
      }),
    }),
}
