import { OffsetCommitApi } from '../../protocol/generated/apis.js'
import type {
  OffsetCommitRequest,
  OffsetCommitResponse,
} from '../../protocol/generated/offset-commit.js'
import type { ApiHandler } from '../handler.js'
import { commitAccess, failedCommit } from './commit-access.js'
import { askGroup } from './coordinate.js'

const FIRST_VERSION_WITH_TOPIC_IDS = 10

export const offsetCommitHandler: ApiHandler<OffsetCommitRequest, OffsetCommitResponse> = {
  api: OffsetCommitApi,
  access: commitAccess(FIRST_VERSION_WITH_TOPIC_IDS),
  handle: (request, exchange, broker) =>
    askGroup(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) => shard.commitOffsets(request, call),
      refusal: (errorCode) => failedCommit(errorCode, request),
    }),
}
