import { joinRefusal } from '../../groups/classic/responses.js'
import { AclOperation } from '../../protocol/acl.js'
import { JoinGroupApi } from '../../protocol/generated/apis.js'
import type { JoinGroupRequest, JoinGroupResponse } from '../../protocol/generated/join-group.js'
import { onGroup } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { askGroupAndWait } from './coordinate.js'

/** From here on "no protocol" is null, and before it an empty name (KIP-559). */
const FIRST_VERSION_WITH_NULL_PROTOCOL = 7

export const joinGroupHandler: ApiHandler<JoinGroupRequest, JoinGroupResponse> = {
  api: JoinGroupApi,
  access: onGroup(AclOperation.READ, (errorCode, _request, version) =>
    refusal(errorCode, '', version),
  ),
  handle(request, exchange, broker) {
    const { version } = exchange
    return askGroupAndWait(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.joinGroup(request, call, exchange.connection),
      adapt: (response) => ({
        ...response,
        protocolName: response.protocolName || noProtocol(version),
      }),
      refusal: (errorCode) => refusal(errorCode, request.memberId, version),
    })
  },
}

function refusal(errorCode: number, memberId: string, version: number): JoinGroupResponse {
  return { ...joinRefusal(errorCode, memberId), protocolName: noProtocol(version) }
}

function noProtocol(version: number): string | null {
  return version >= FIRST_VERSION_WITH_NULL_PROTOCOL ? null : ''
}
