import { type AclOperation, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { LocalTopic } from '../../replication/local-topic.js'
import type { BrokerContext, ClientConnection } from '../handler.js'

/**
 * How Produce and Fetch find a topic, by its name or its id, or get the error for it. A name that
 * is denied has the same error whether or not a topic has it. This allocates nothing.
 */
export function reachTopic(
  { replicas, authorizer }: BrokerContext,
  connection: ClientConnection,
  operation: AclOperation,
  key: string,
  byId: boolean,
): LocalTopic | number {
  const topic = byId ? replicas.topicById(key) : replicas.topicByName(key)
  if (topic === undefined && byId) return ErrorCode.UNKNOWN_TOPIC_ID
  if (
    authorizer?.authorize(connection, operation, ResourceType.TOPIC, topic?.image.name ?? key) ===
    false
  ) {
    return ErrorCode.TOPIC_AUTHORIZATION_FAILED
  }
  return topic ?? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
}
