import { brokersOn, controllerOn } from '../metadata/endpoints.js'
import {
  type MetadataImage,
  NO_CONTROLLER,
  NO_LEADER,
  type PartitionImage,
  type TopicImage,
} from '../metadata/image.js'
import { checkTopicName, isInternalTopic } from '../metadata/topic-name.js'
import { AclOperation, OPERATIONS_OMITTED, ResourceType } from '../protocol/acl.js'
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
import { Caller } from './access/caller.js'
import { autoCreateTopics, canAutoCreate } from './auto-create-topics.js'
import { respondWhenFresh } from './fresh-image.js'
import type { ApiHandler, BrokerContext, Exchange } from './handler.js'

const FIRST_VERSION_WITH_LISTENER_NOT_FOUND = 6
/** Versions 10 and 11 have the field, but Kafka refuses its use. */
const FIRST_VERSION_BY_TOPIC_ID = 12

type Selection =
  | { readonly by: 'all' }
  | { readonly by: 'id'; readonly ids: readonly string[] }
  | {
      readonly by: 'name'
      readonly names: readonly string[]
      /** Those that the caller may not describe. Nothing looks them up, so no delay betrays one. */
      readonly denied: readonly string[]
    }

interface Rights {
  readonly caller: Caller
  /** The missing topics that the request would have created, if the caller had the right. */
  readonly uncreatable: ReadonlySet<string>
}

/** What one client may be told. */
interface View extends Rights {
  readonly image: MetadataImage
  readonly version: number
  /** The unfenced brokers that have the client's listener. */
  readonly reachable: ReadonlySet<number>
  readonly includesOperations: boolean
}

/**
 * Kafka answers a request that creates a topic with UNKNOWN_TOPIC_OR_PARTITION, and the client asks
 * again after a back-off. Here the answer waits for the topic, as if it had existed all along.
 */
export const metadataHandler: ApiHandler<MetadataRequest, MetadataResponse> = {
  api: MetadataApi,
  access: 'inHandler',
  handle(request, exchange, broker) {
    const caller = new Caller(exchange, broker)
    const selection = select(request.topics, caller)
    if (!selection) return exchange.respond(invalidRequest(request.topics ?? []))
    const wanted = topicsToCreate(request, selection, broker)
    const uncreatable = new Set(wanted.filter((name) => !caller.mayCreateTopic(name)))
    const answer = () => describe(request, selection, { caller, uncreatable }, exchange, broker)
    if (isKnown(selection, broker.metadata.image)) return exchange.respond(answer())
    const missing = wanted.filter((name) => !uncreatable.has(name) && canAutoCreate(name))
    if (missing.length === 0) return respondWhenFresh(exchange, broker, answer)
    exchange.park()
    return autoCreateTopics(missing, broker).then(() => exchange.respond(answer()))
  },
}

/** One topic id makes Kafka ignore every name. Gives nothing for a request that it refuses. */
function select(topics: MetadataRequest['topics'], caller: Caller): Selection | undefined {
  const { version } = caller
  if (topics === null || (version === 0 && topics.length === 0)) return { by: 'all' }
  const ids = topics.map(({ topicId }) => topicId).filter((id) => id !== ZERO_UUID)
  if (ids.length > 0) {
    return version < FIRST_VERSION_BY_TOPIC_ID ? undefined : { by: 'id', ids: [...new Set(ids)] }
  }
  const names = topics.map(({ name }) => name).filter((name) => name !== null)
  if (names.length < topics.length) return undefined
  const allowed: string[] = []
  const denied: string[] = []
  for (const name of new Set(names)) {
    if (caller.mayOnTopic(AclOperation.DESCRIBE, name)) allowed.push(name)
    else denied.push(name)
  }
  return { by: 'name', names: allowed, denied }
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
  return selection.names.filter((name) => !metadata.image.topicByName(name))
}

function describe(
  request: MetadataRequest,
  selection: Selection,
  rights: Rights,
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
      ...rights,
      image,
      version,
      reachable: new Set(brokers.map(({ id }) => id)),
      includesOperations: request.includeTopicAuthorizedOperations,
    }),
    clusterAuthorizedOperations: request.includeClusterAuthorizedOperations
      ? rights.caller.clusterOperations()
      : OPERATIONS_OMITTED,
    errorCode: ErrorCode.NONE,
  }
}

function describeSelection(selection: Selection, view: View): MetadataResponseTopic[] {
  if (selection.by === 'id') return selection.ids.map((id) => describeById(id, view))
  if (selection.by === 'name') {
    return [
      ...selection.names.map((name) => describeByName(name, view)),
      ...selection.denied.map((name) =>
        failedTopic(ErrorCode.TOPIC_AUTHORIZATION_FAILED, name, ZERO_UUID),
      ),
    ]
  }
  return view.image
    .topics()
    .filter(({ name }) => view.caller.hasOnTopic(AclOperation.DESCRIBE, name))
    .map((topic) => describeTopic(topic, view))
}

/** As in Kafka, whoever has a topic's id may learn that it exists, but not its name. */
function describeById(id: string, view: View): MetadataResponseTopic {
  const topic = view.image.topicById(id)
  if (!topic) return failedTopic(ErrorCode.UNKNOWN_TOPIC_ID, null, id)
  return view.caller.mayOnTopic(AclOperation.DESCRIBE, topic.name)
    ? describeTopic(topic, view)
    : failedTopic(ErrorCode.TOPIC_AUTHORIZATION_FAILED, null, id)
}

function describeByName(name: string, view: View): MetadataResponseTopic {
  const topic = view.image.topicByName(name)
  if (topic) return describeTopic(topic, view)
  const failure = (errorCode: number) => ({
    ...failedTopic(errorCode, name, ZERO_UUID),
    isInternal: isInternalTopic(name),
  })
  if (view.uncreatable.has(name)) return failure(ErrorCode.TOPIC_AUTHORIZATION_FAILED)
  const errorCode = checkTopicName(name)
    ? ErrorCode.INVALID_TOPIC_EXCEPTION
    : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
  return { ...failure(errorCode), topicAuthorizedOperations: operationsOn(name, view) }
}

function operationsOn(topic: string, { caller, includesOperations }: View): number {
  return includesOperations ? caller.operationsOn(ResourceType.TOPIC, topic) : OPERATIONS_OMITTED
}

function describeTopic(topic: TopicImage, view: View): MetadataResponseTopic {
  return {
    errorCode: ErrorCode.NONE,
    name: topic.name,
    topicId: topic.id,
    isInternal: topic.isInternal,
    partitions: topic.partitions.map((state, index) => describePartition(state, index, view)),
    topicAuthorizedOperations: operationsOn(topic.name, view),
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
  const topicAuthorizedOperations = OPERATIONS_OMITTED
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
    clusterAuthorizedOperations: OPERATIONS_OMITTED,
    errorCode,
  }
}
