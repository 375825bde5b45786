import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { DeleteTopicsApi } from '../../protocol/generated/apis.js'
import type {
  DeletableTopicResult,
  DeleteTopicsRequest,
  DeleteTopicsResponse,
  DeleteTopicState,
} from '../../protocol/generated/delete-topics.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import type { Caller } from '../access/caller.js'
import { inOrder, itemByItem, withoutRepeats } from '../access/checks.js'
import { denial } from '../access/denial.js'
import type { ApiHandler } from '../handler.js'

const FIRST_VERSION_WITH_DELETION_DISABLED = 3

/** Answers only once this broker has dropped the topics, so their names are free at once. */
export const deleteTopicsHandler: ApiHandler<DeleteTopicsRequest, DeleteTopicsResponse> = {
  api: DeleteTopicsApi,
  access: inOrder(
    withoutRepeats(
      'topics',
      'responses',
      ({ name, topicId }) => JSON.stringify([name, topicId]),
      (topic, failure) => ({ ...topic, ...failure }),
    ),
    withoutRepeats(
      'topicNames',
      'responses',
      (name) => name,
      (name, failure) => ({ name, topicId: ZERO_UUID, ...failure }),
    ),
    itemByItem('topics', 'responses', refusal),
    itemByItem('topicNames', 'responses', (name, caller) =>
      refusal({ name, topicId: ZERO_UUID }, caller),
    ),
  ),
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

function refusal(asked: DeleteTopicState, caller: Caller): DeletableTopicResult | undefined {
  if (caller.hasOnCluster(AclOperation.DELETE)) return undefined
  const byId = asked.name === null
  const name = asked.name ?? caller.image.topicById(asked.topicId)?.name
  const failure = (errorCode: number) => ({ ...asked, ...denial(errorCode) })
  // The controller may know the id already, and would delete a topic that nobody has checked.
  if (name === undefined) {
    return failure(
      asked.topicId === ZERO_UUID ? ErrorCode.INVALID_REQUEST : ErrorCode.UNKNOWN_TOPIC_ID,
    )
  }
  const mayDescribe = caller.mayOnTopic(AclOperation.DESCRIBE, name)
  if ((byId || mayDescribe) && caller.mayOnTopic(AclOperation.DELETE, name)) return undefined
  if (!mayDescribe) return failure(ErrorCode.TOPIC_AUTHORIZATION_FAILED)
  return caller.image.topicByName(name)
    ? { ...failure(ErrorCode.TOPIC_AUTHORIZATION_FAILED), name }
    : failure(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
}
