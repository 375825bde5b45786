import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { OffsetDeleteApi } from '../../protocol/generated/apis.js'
import type {
  OffsetDeleteRequest,
  OffsetDeleteResponse,
} from '../../protocol/generated/offset-delete.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import { inOrder, itemByItem, onGroup, showing } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { failedTopic } from './commit-access.js'
import { askGroup } from './coordinate.js'

export const offsetDeleteHandler: ApiHandler<OffsetDeleteRequest, OffsetDeleteResponse> = {
  api: OffsetDeleteApi,
  access: inOrder(
    onGroup(AclOperation.DELETE, refusal),
    // An error of the whole request stands alone.
    showing((response) =>
      response.errorCode === ErrorCode.NONE ? response : refusal(response.errorCode),
    ),
    itemByItem(
      'topics',
      'topics',
      ({ name, partitions }, caller) =>
        caller.mayOnTopic(AclOperation.READ, name)
          ? undefined
          : failedTopic(
              { name, topicId: ZERO_UUID, partitions },
              ErrorCode.TOPIC_AUTHORIZATION_FAILED,
            ),
      'first',
    ),
  ),
  handle: (request, exchange, broker) =>
    askGroup(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.deleteOffsets(request, call),
      refusal,
    }),
}

function refusal(errorCode: number): OffsetDeleteResponse {
  return { errorCode, throttleTimeMs: 0, topics: [] }
}
