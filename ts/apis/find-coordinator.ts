import { coordinatorPartition } from '../metadata/coordinator-partition.js'
import { endpointOf } from '../metadata/endpoints.js'
import { type MetadataImage, NO_LEADER } from '../metadata/image.js'
import { GROUP_METADATA_TOPIC } from '../metadata/topic-name.js'
import { ErrorCode } from '../protocol/errors.js'
import { FindCoordinatorApi } from '../protocol/generated/apis.js'
import type {
  Coordinator,
  FindCoordinatorRequest,
  FindCoordinatorResponse,
} from '../protocol/generated/find-coordinator.js'
import { autoCreateTopics } from './auto-create-topics.js'
import type { ApiHandler } from './handler.js'

const KeyType = { GROUP: 0, TRANSACTION: 1, SHARE: 2 }

/** Earlier versions ask for one key, and have its answer at the top of the response (KIP-699). */
const FIRST_BATCHED_VERSION = 4

/** The first request for a group waits for the offsets topic, where Kafka makes the client retry. */
export const findCoordinatorHandler: ApiHandler<FindCoordinatorRequest, FindCoordinatorResponse> = {
  api: FindCoordinatorApi,
  handle(request, exchange, broker) {
    const { keyType } = request
    const isBatched = exchange.version >= FIRST_BATCHED_VERSION
    const find = (key: string) =>
      keyType === KeyType.GROUP
        ? groupCoordinator(broker.metadata.image, key, exchange.connection.listenerName)
        : unsupported(key, keyType)
    const respond = () => {
      const { errorCode, errorMessage, nodeId, host, port } = find(request.key)
      const coordinators = request.coordinatorKeys.map(find)
      exchange.respond({
        throttleTimeMs: 0,
        errorCode,
        errorMessage,
        nodeId,
        host,
        port,
        coordinators,
      })
    }
    const namesGroup =
      keyType === KeyType.GROUP && (!isBatched || request.coordinatorKeys.length > 0)
    if (!namesGroup || broker.metadata.image.topicByName(GROUP_METADATA_TOPIC)) return respond()
    exchange.park()
    return autoCreateTopics([GROUP_METADATA_TOPIC], broker).then(respond)
  },
}

function groupCoordinator(image: MetadataImage, key: string, listenerName: string): Coordinator {
  const partitions = image.topicByName(GROUP_METADATA_TOPIC)?.partitions
  const nodeId = partitions?.[coordinatorPartition(key, partitions.length)]?.leader ?? NO_LEADER
  const endpoint = endpointOf(image, nodeId, listenerName)
  if (!endpoint) {
    const reason = partitions
      ? `This group's partition of ${GROUP_METADATA_TOPIC} has no leader on this listener.`
      : `${GROUP_METADATA_TOPIC} could not be created; the broker's log has the cause.`
    return failure(key, ErrorCode.COORDINATOR_NOT_AVAILABLE, reason)
  }
  const { host, port } = endpoint
  return { key, nodeId, host, port, errorCode: ErrorCode.NONE, errorMessage: '' }
}

function unsupported(key: string, keyType: number): Coordinator {
  if (keyType === KeyType.TRANSACTION) {
    // librdkafka retries every error here but those of authorization.
    const errorCode = ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED
    return failure(key, errorCode, 'This broker does not support transactions.')
  }
  const reason =
    keyType === KeyType.SHARE
      ? 'This broker does not support share groups.'
      : `There is no coordinator type ${keyType}.`
  return failure(key, ErrorCode.INVALID_REQUEST, reason)
}

function failure(key: string, errorCode: number, errorMessage: string): Coordinator {
  return { key, nodeId: -1, host: '', port: -1, errorCode, errorMessage }
}
