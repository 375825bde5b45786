import { OffsetCommitApi } from '../../protocol/generated/apis.js'
import type {
  OffsetCommitRequest,
  OffsetCommitResponse,
} from '../../protocol/generated/offset-commit.js'
import type { ApiHandler } from '../handler.js'
import { askGroup } from './coordinate.js'

export const offsetCommitHandler: ApiHandler<OffsetCommitRequest, OffsetCommitResponse> = {
  api: OffsetCommitApi,
  handle: (request, exchange, broker) =>
    askGroup(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.commitOffsets(request, call),
      refusal: (errorCode) => ({
        throttleTimeMs: 0,
        topics: request.topics.map(({ name, topicId, partitions }) => ({
          name,
          topicId,
          partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
        })),
      }),
    }),
}
