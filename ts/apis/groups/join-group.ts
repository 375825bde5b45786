import { JoinGroupApi } from '../../protocol/generated/apis.js'
import type { JoinGroupRequest, JoinGroupResponse } from '../../protocol/generated/join-group.js'
import type { ApiHandler } from '../handler.js'
import { askGroupAndWait } from './coordinate.js'

/** From here on "no protocol" is null, and before it an empty name (KIP-559). */
const FIRST_VERSION_WITH_NULL_PROTOCOL = 7

export const joinGroupHandler: ApiHandler<JoinGroupRequest, JoinGroupResponse> = {
  api: JoinGroupApi,
  handle(request, exchange, broker) {
    const noProtocol = exchange.version >= FIRST_VERSION_WITH_NULL_PROTOCOL ? null : ''
    return askGroupAndWait(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.joinGroup(request, call),
      adapt: (response) => ({ ...response, protocolName: response.protocolName || noProtocol }),
      refusal: (errorCode) => ({
        throttleTimeMs: 0,
        errorCode,
        generationId: -1,
        protocolType: null,
        protocolName: noProtocol,
        leader: '',
        skipAssignment: false,
        memberId: request.memberId,
        members: [],
      }),
    })
  },
}
