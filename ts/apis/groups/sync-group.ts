import { syncRefusal } from '../../groups/classic/responses.js'
import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { SyncGroupApi } from '../../protocol/generated/apis.js'
import type { SyncGroupRequest, SyncGroupResponse } from '../../protocol/generated/sync-group.js'
import { onGroup } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { askGroupAndWait } from './coordinate.js'

/** From here on a member must name the protocol that it syncs for (KIP-559). */
const FIRST_VERSION_WITH_PROTOCOL = 5

export const syncGroupHandler: ApiHandler<SyncGroupRequest, SyncGroupResponse> = {
  api: SyncGroupApi,
  access: onGroup(AclOperation.READ, (errorCode, request, version) =>
    syncRefusal(
      lacksProtocol(request, version) ? ErrorCode.INCONSISTENT_GROUP_PROTOCOL : errorCode,
    ),
  ),
  handle(request, exchange, broker) {
    if (lacksProtocol(request, exchange.version)) {
      return exchange.respond(syncRefusal(ErrorCode.INCONSISTENT_GROUP_PROTOCOL))
    }
    return askGroupAndWait(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.syncGroup(request, call, exchange.connection),
      refusal: syncRefusal,
    })
  },
}

function lacksProtocol({ protocolType, protocolName }: SyncGroupRequest, version: number): boolean {
  return version >= FIRST_VERSION_WITH_PROTOCOL && (protocolType === null || protocolName === null)
}
