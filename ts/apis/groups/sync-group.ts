import { ErrorCode } from '../../protocol/errors.js'
import { SyncGroupApi } from '../../protocol/generated/apis.js'
import type { SyncGroupRequest, SyncGroupResponse } from '../../protocol/generated/sync-group.js'
import type { ApiHandler } from '../handler.js'
import { askGroupAndWait } from './coordinate.js'

/** From here on a member must name the protocol that it syncs for (KIP-559). */
const FIRST_VERSION_WITH_PROTOCOL = 5

export const syncGroupHandler: ApiHandler<SyncGroupRequest, SyncGroupResponse> = {
  api: SyncGroupApi,
  handle(request, exchange, broker) {
    const namesProtocol = request.protocolType !== null && request.protocolName !== null
    if (exchange.version >= FIRST_VERSION_WITH_PROTOCOL && !namesProtocol) {
      return exchange.respond(refusal(ErrorCode.INCONSISTENT_GROUP_PROTOCOL))
    }
    return askGroupAndWait(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.syncGroup(request, call),
      refusal,
    })
  },
}

function refusal(errorCode: number): SyncGroupResponse {
  const assignment = Buffer.alloc(0)
  return { throttleTimeMs: 0, errorCode, protocolType: null, protocolName: null, assignment }
}
