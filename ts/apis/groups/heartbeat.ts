import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { HeartbeatApi } from '../../protocol/generated/apis.js'
import type { HeartbeatRequest, HeartbeatResponse } from '../../protocol/generated/heartbeat.js'
import { onGroup } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { askGroup } from './coordinate.js'

export const heartbeatHandler: ApiHandler<HeartbeatRequest, HeartbeatResponse> = {
  api: HeartbeatApi,
  access: onGroup(AclOperation.READ, refusal),
  handle: (request, exchange, broker) =>
    askGroup(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.heartbeat(request, call, exchange.connection),
      refusal,
    }),
}

function refusal(errorCode: number): HeartbeatResponse {
  return {
    throttleTimeMs: 0,
    // As in Kafka: no session runs while a shard loads, so the member may carry on.
    errorCode: errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS ? ErrorCode.NONE : errorCode,
  }
}
