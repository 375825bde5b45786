import { OffsetDeleteApi } from '../../protocol/generated/apis.js'
import type {
  OffsetDeleteRequest,
  OffsetDeleteResponse,
} from '../../protocol/generated/offset-delete.js'
import type { ApiHandler } from '../handler.js'
import { askGroup } from './coordinate.js'

export const offsetDeleteHandler: ApiHandler<OffsetDeleteRequest, OffsetDeleteResponse> = {
  api: OffsetDeleteApi,
  handle: (request, exchange, broker) =>
    askGroup(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.deleteOffsets(request, call),
      refusal: (errorCode) => ({ errorCode, throttleTimeMs: 0, topics: [] }),
    }),
}
