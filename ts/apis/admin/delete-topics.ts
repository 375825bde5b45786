import { ErrorCode } from '../../protocol/errors.js'
import { DeleteTopicsApi } from '../../protocol/generated/apis.js'
import type {
  DeleteTopicsRequest,
  DeleteTopicsResponse,
} from '../../protocol/generated/delete-topics.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import type { ApiHandler } from '../handler.js'

const FIRST_VERSION_WITH_DELETION_DISABLED = 3

/** Answers only once this broker has dropped the topics, so their names are free at once. */
export const deleteTopicsHandler: ApiHandler<DeleteTopicsRequest, DeleteTopicsResponse> = {
  api: DeleteTopicsApi,
  async handle(request, exchange, { config, controller }) {
    // Version 6 has `topics`, which may give ids (KIP-516); the earlier ones have only names.
    const topics = [
      ...request.topics,
      ...request.topicNames.map((name) => ({ name, topicId: ZERO_UUID })),
    ]
    if (!config.get('delete.topic.enable')) {
      const errorCode =
        exchange.version < FIRST_VERSION_WITH_DELETION_DISABLED
          ? ErrorCode.INVALID_REQUEST
          : ErrorCode.TOPIC_DELETION_DISABLED
      const errorMessage = 'This broker has delete.topic.enable=false.'
      const responses = topics.map((topic) => ({ ...topic, errorCode, errorMessage }))
      return exchange.respond({ throttleTimeMs: 0, responses })
    }
    exchange.park()
    return exchange.respond({ throttleTimeMs: 0, responses: await controller.deleteTopics(topics) })
  },
}
