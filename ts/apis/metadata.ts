import { brokersOn, controllerOn } from '../metadata/endpoints.js'
import {
  type MetadataImage,
  NO_CONTROLLER,
  NO_LEADER,
  type PartitionImage,
  type TopicImage,
} from '../metadata/image.js'
import { checkTopicName, isInternalTopic } from '../metadata/topic-name.js'
import { ErrorCode } from '../protocol/errors.js'
import { MetadataApi } from '../protocol/generated/apis.js'
import type {
  MetadataRequest,
  MetadataRequestTopic,
  MetadataResponse,
  MetadataResponsePartition,
  MetadataResponseTopic,
} from '../protocol/generated/metadata.js'
import { ZERO_UUID } from '../protocol/uuid.js'
import { clusterOperations, topicOperations } from './authorized-operations.js'
import { autoCreateTopics, canAutoCreate } from './auto-create-topics.js'
import { respondWhenFresh } from './fresh-image.js'
import type { ApiHandler, BrokerContext, Exchange } from './handler.js'

const FIRST_VERSION_WITH_LISTENER_NOT_FOUND = 6
/** Versions 10 and 11 have the field, but Kafka refuses its use. */
const FIRST_VERSION_BY_TOPIC_ID = 12

type Selection =
  | { readonly by: 'all' }
  | { readonly by: 'id'; readonly ids: readonly string[] }
  | { readonly by: 'name'; readonly names: readonly string[] }

/** What one client may be told. */
interface View {
  readonly image: MetadataImage
  readonly version: number
  /** The unfenced brokers that have the client's listener. */
  readonly reachable: ReadonlySet<number>
  readonly topicAuthorizedOperations: number
}

/**
 * Kafka answers a request that creates a topic with UNKNOWN_TOPIC_OR_PARTITION, and the client asks
 * again after a back-off. Here the answer waits for the topic, as if it had existed all along.
 */
export const metadataHandler: ApiHandler<MetadataRequest, MetadataResponse> = {
  api: MetadataApi,
  handle(request, exchange, broker) {
    const selection = select(request.topics, exchange.version)
    if (!selection) return exchange.respond(invalidRequest(request.topics ?? []))
    const answer = () => describe(request, selection, exchange, broker)
    if (isKnown(selection, broker.metadata.image)) return exchange.respond(answer())
    const missing = topicsToCreate(request, selection, broker)
    if (missing.length === 0) return respondWhenFresh(exchange, broker, answer)
    exchange.park()
    return autoCreateTopics(missing, broker).then(() => exchange.respond(answer()))
  },
}

/** One topic id makes Kafka ignore every name. Gives nothing for a request that it refuses. */
function select(topics: MetadataRequest['topics'], version: number): Selection | undefined {
  if (topics === null || (version === 0 && topics.length === 0)) return { by: 'all' }
  const ids = topics.map(({ topicId }) => topicId).filter((id) => id !== ZERO_UUID)
  if (ids.length > 0) {
    return version < FIRST_VERSION_BY_TOPIC_ID ? undefined : { by: 'id', ids: [...new Set(ids)] }
  }
  const names = topics.map(({ name }) => name).filter((name) => name !== null)
  return names.length < topics.length ? undefined : { by: 'name', names: [...new Set(names)] }
}

function isKnown(selection: Selection, image: MetadataImage): boolean {
  if (selection.by === 'id') return selection.ids.every((id) => image.topicById(id))
  return selection.by === 'all' || selection.names.every((name) => image.topicByName(name))
}

function topicsToCreate(
  request: MetadataRequest,
  selection: Selection,
  { config, metadata }: BrokerContext,
): string[] {
  const allowed = request.allowAutoTopicCreation && config.get('auto.create.topics.enable')
  if (!allowed || selection.by !== 'name') return []
  return selection.names.filter((name) => !metadata.image.topicByName(name) && canAutoCreate(name))
}

function describe(
  request: MetadataRequest,
  selection: Selection,
  { version, connection }: Exchange<MetadataResponse>,
  { config, metadata: { image } }: BrokerContext,
): MetadataResponse {
  const brokers = brokersOn(image, connection.listenerName)
  return {
    throttleTimeMs: 0,
    brokers: brokers.map(({ id, host, port, rack }) => ({ nodeId: id, host, port, rack })),
    clusterId: image.clusterId,
    controllerId: controllerOn(image, connection.listenerName, config.nodeId),
    topics: describeSelection(selection, {
      image,
      version,
      reachable: new Set(brokers.map(({ id }) => id)),
      topicAuthorizedOperations: topicOperations(request.includeTopicAuthorizedOperations),
    }),
    clusterAuthorizedOperations: clusterOperations(request.includeClusterAuthorizedOperations),
    errorCode: ErrorCode.NONE,
  }
}

function describeSelection(selection: Selection, view: View): MetadataResponseTopic[] {
  const { image, topicAuthorizedOperations } = view
  if (selection.by === 'all') return image.topics().map((topic) => describeTopic(topic, view))
  if (selection.by === 'id') {
    return selection.ids.map((id) => {
      const topic = image.topicById(id)
      return topic ? describeTopic(topic, view) : failedTopic(ErrorCode.UNKNOWN_TOPIC_ID, null, id)
    })
  }
  return selection.names.map((name) => {
    const topic = image.topicByName(name)
    if (topic) return describeTopic(topic, view)
    const errorCode = checkTopicName(name)
      ? ErrorCode.INVALID_TOPIC_EXCEPTION
      : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    const isInternal = isInternalTopic(name)
    return { ...failedTopic(errorCode, name, ZERO_UUID), isInternal, topicAuthorizedOperations }
  })
}

function describeTopic(topic: TopicImage, view: View): MetadataResponseTopic {
  return {
    errorCode: ErrorCode.NONE,
    name: topic.name,
    topicId: topic.id,
    isInternal: topic.isInternal,
    partitions: topic.partitions.map((state, index) => describePartition(state, index, view)),
    topicAuthorizedOperations: view.topicAuthorizedOperations,
  }
}

function describePartition(
  { leader, leaderEpoch, replicas, isr }: PartitionImage,
  partitionIndex: number,
  { image, version, reachable }: View,
): MetadataResponsePartition {
  const offlineReplicas = replicas.filter((id) => !reachable.has(id))
  // Version 0 promises an address for every replica that it names.
  const hidesOffline = version === 0 && offlineReplicas.length > 0
  let errorCode: number = hidesOffline ? ErrorCode.REPLICA_NOT_AVAILABLE : ErrorCode.NONE
  if (!reachable.has(leader)) {
    errorCode =
      image.brokers.has(leader) && version >= FIRST_VERSION_WITH_LISTENER_NOT_FOUND
        ? ErrorCode.LISTENER_NOT_FOUND
        : ErrorCode.LEADER_NOT_AVAILABLE
  }
  return {
    errorCode,
    partitionIndex,
    leaderId: reachable.has(leader) ? leader : NO_LEADER,
    leaderEpoch,
    replicaNodes: hidesOffline ? replicas.filter((id) => reachable.has(id)) : replicas,
    isrNodes: hidesOffline ? isr.filter((id) => reachable.has(id)) : isr,
    offlineReplicas,
  }
}

function failedTopic(
  errorCode: number,
  name: string | null,
  topicId: string,
): MetadataResponseTopic {
  const topicAuthorizedOperations = topicOperations(false)
  return { errorCode, name, topicId, isInternal: false, partitions: [], topicAuthorizedOperations }
}

function invalidRequest(topics: readonly MetadataRequestTopic[]): MetadataResponse {
  const errorCode = ErrorCode.INVALID_REQUEST
  return {
    throttleTimeMs: 0,
    brokers: [],
    clusterId: null,
    controllerId: NO_CONTROLLER,
    topics: topics.map(({ name, topicId }) => failedTopic(errorCode, name ?? '', topicId)),
    clusterAuthorizedOperations: clusterOperations(false),
    errorCode,
  }
}
