import { endpointOf } from '../metadata/endpoints.js'
import { type MetadataImage, NO_LEADER } from '../metadata/image.js'
import { GROUP_METADATA_TOPIC, TRANSACTION_STATE_TOPIC } from '../metadata/topic-name.js'
import { AclOperation, ResourceType } from '../protocol/acl.js'
import { ErrorCode } from '../protocol/errors.js'
import { CoordinatorType } from '../protocol/field-values.js'
import { FindCoordinatorApi } from '../protocol/generated/apis.js'
import type {
  Coordinator,
  FindCoordinatorRequest,
  FindCoordinatorResponse,
} from '../protocol/generated/find-coordinator.js'
import type { Check } from './access/access.js'
import type { Caller } from './access/caller.js'
import { itemByItem } from './access/checks.js'
import { denial } from './access/denial.js'
import { autoCreateTopics } from './auto-create-topics.js'
import type { ApiHandler } from './handler.js'

const TOPICS = new Map<number, string>([
  [CoordinatorType.GROUP, GROUP_METADATA_TOPIC],
  [CoordinatorType.TRANSACTION, TRANSACTION_STATE_TOPIC],
])

/** Earlier versions ask for one key, and have its answer at the top of the response (KIP-699). */
const FIRST_BATCHED_VERSION = 4
const FIRST_VERSION_WITH_SHARE_GROUPS = 6

const eachKey: Check<FindCoordinatorRequest, FindCoordinatorResponse> = itemByItem(
  'coordinatorKeys',
  'coordinators',
  (key, caller, { keyType }) => refusal(key, keyType, caller),
)

/** The first request of a kind waits for its internal topic, where Kafka makes the client retry. */
export const findCoordinatorHandler: ApiHandler<FindCoordinatorRequest, FindCoordinatorResponse> = {
  api: FindCoordinatorApi,
  access: {
    judge(request, caller) {
      if (caller.version >= FIRST_BATCHED_VERSION) return eachKey.judge(request, caller)
      const refused = refusal(request.key, request.keyType, caller)
      return refused && { refusal: { throttleTimeMs: 0, ...refused, coordinators: [] } }
    },
  },
  handle(request, exchange, broker) {
    const { keyType } = request
    const topic = TOPICS.get(keyType)
    const isBatched = exchange.version >= FIRST_BATCHED_VERSION
    const find = (key: string) =>
      topic
        ? coordinatorOf(broker.metadata.image, topic, key, exchange.connection.listenerName)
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
    const hasKey = !isBatched || request.coordinatorKeys.length > 0
    if (!topic || !hasKey || broker.metadata.image.topicByName(topic)) return respond()
    exchange.park()
    return autoCreateTopics([topic], broker).then(respond)
  },
}

function refusal(key: string, keyType: number, caller: Caller): Coordinator | undefined {
  const unless = (isAllowed: boolean, errorCode: number) =>
    isAllowed ? undefined : failure(key, errorCode, denial(errorCode).errorMessage)
  const mayDescribe = (type: ResourceType) => caller.may(AclOperation.DESCRIBE, type, key)
  if (keyType === CoordinatorType.GROUP) {
    return unless(mayDescribe(ResourceType.GROUP), ErrorCode.GROUP_AUTHORIZATION_FAILED)
  }
  if (keyType === CoordinatorType.TRANSACTION) {
    const errorCode = ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED
    return unless(mayDescribe(ResourceType.TRANSACTIONAL_ID), errorCode)
  }
  if (keyType !== CoordinatorType.SHARE || caller.version < FIRST_VERSION_WITH_SHARE_GROUPS)
    return undefined
  return unless(
    caller.mayOnCluster(AclOperation.CLUSTER_ACTION),
    ErrorCode.CLUSTER_AUTHORIZATION_FAILED,
  )
}

function coordinatorOf(
  image: MetadataImage,
  topic: string,
  key: string,
  listenerName: string,
): Coordinator {
  const partition = image.partitionHolding(topic, key)
  const nodeId = partition?.leader ?? NO_LEADER
  const endpoint = endpointOf(image, nodeId, listenerName)
  if (!endpoint) {
    const reason = partition
      ? `This key's partition of ${topic} has no leader on this listener.`
      : `${topic} could not be created; the broker's log has the cause.`
    return failure(key, ErrorCode.COORDINATOR_NOT_AVAILABLE, reason)
  }
  const { host, port } = endpoint
  return { key, nodeId, host, port, errorCode: ErrorCode.NONE, errorMessage: '' }
}

function unsupported(key: string, keyType: number): Coordinator {
  const reason =
    keyType === CoordinatorType.SHARE
      ? 'This broker does not support share groups.'
      : `There is no coordinator type ${keyType}.`
  return failure(key, ErrorCode.INVALID_REQUEST, reason)
}

function failure(key: string, errorCode: number, errorMessage: string | null): Coordinator {
  return { key, nodeId: -1, host: '', port: -1, errorCode, errorMessage }
}
