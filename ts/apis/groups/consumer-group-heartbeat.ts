import { ConsumerGroupHeartbeatApi } from '../../protocol/generated/apis.js'
import type {
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponse,
} from '../../protocol/generated/consumer-group-heartbeat.js'
import type { ApiHandler } from '../handler.js'
import { askGroup } from './coordinate.js'

/** The one request of a member on the consumer protocol (KIP-848): to join, to stay and to leave. */
export const consumerGroupHeartbeatHandler: ApiHandler<
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponse
> = {
  api: ConsumerGroupHeartbeatApi,
  handle: (request, exchange, broker) =>
    askGroup(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.consumerGroupHeartbeat(request, call),
      refusal: (errorCode) => ({
        throttleTimeMs: 0,
        errorCode,
        errorMessage: null,
        memberId: null,
        memberEpoch: 0,
        heartbeatIntervalMs: 0,
        assignment: null,
      }),
    }),
}
