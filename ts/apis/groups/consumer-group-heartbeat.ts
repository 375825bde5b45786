import { heartbeatRefusal } from '../../groups/consumer/heartbeat.js'
import type { TopicViewer } from '../../groups/consumer/topic-viewers.js'
import { AclOperation, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { ConsumerGroupHeartbeatApi } from '../../protocol/generated/apis.js'
import type {
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponse,
} from '../../protocol/generated/consumer-group-heartbeat.js'
import { inOrder, onGroup } from '../access/checks.js'
import type { ApiHandler, BrokerContext, ClientConnection } from '../handler.js'
import { askGroup } from './coordinate.js'

/** The one request of a member on the consumer protocol (KIP-848): to join, to stay and to leave. */
export const consumerGroupHeartbeatHandler: ApiHandler<
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponse
> = {
  api: ConsumerGroupHeartbeatApi,
  access: inOrder(
    onGroup(AclOperation.READ, (errorCode) => heartbeatRefusal(errorCode)),
    {
      judge: ({ subscribedTopicNames }, caller) =>
        (subscribedTopicNames ?? []).every((name) => caller.mayOnTopic(AclOperation.DESCRIBE, name))
          ? undefined
          : { refusal: heartbeatRefusal(ErrorCode.TOPIC_AUTHORIZATION_FAILED) },
    },
  ),
  handle: (request, exchange, broker) =>
    askGroup(exchange, broker, {
      groupId: request.groupId,
      ask: (shard, call) =>
        shard.consumerGroupHeartbeat(
          request,
          call,
          viewerOf(exchange.connection, broker),
          exchange.connection,
        ),
      refusal: heartbeatRefusal,
    }),
}

function viewerOf(
  { principal, clientHost }: ClientConnection,
  { authorizer, metadata }: BrokerContext,
): TopicViewer | undefined {
  // A copy, since the group keeps it beyond the connection's life.
  const requester = { principal, clientHost }
  return (
    authorizer && {
      key: `${clientHost} ${principal}`,
      acls: metadata.image.acls,
      mayDescribe: (topic) =>
        authorizer.permits(requester, AclOperation.DESCRIBE, ResourceType.TOPIC, topic),
    }
  )
}
