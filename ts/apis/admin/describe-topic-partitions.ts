import { brokersOn } from '../../metadata/endpoints.js'
import { type MetadataImage, NO_LEADER, type PartitionImage } from '../../metadata/image.js'
import { checkTopicName, isInternalTopic } from '../../metadata/topic-name.js'
import { AclOperation, OPERATIONS_OMITTED, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { DescribeTopicPartitionsApi } from '../../protocol/generated/apis.js'
import type {
  DescribeTopicPartitionsRequest,
  DescribeTopicPartitionsResponse,
  DescribeTopicPartitionsRequestCursor,
  DescribeTopicPartitionsResponsePartition,
  DescribeTopicPartitionsResponseTopic,
} from '../../protocol/generated/describe-topic-partitions.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import { Caller } from '../access/caller.js'
import { respondWhenFresh } from '../fresh-image.js'
import type { ApiHandler } from '../handler.js'

interface PageRequest {
  readonly names: readonly string[]
  readonly start: DescribeTopicPartitionsRequestCursor
  readonly limit: number
  /** The unfenced brokers that have the client's listener. */
  readonly reachable: ReadonlySet<number>
  readonly caller: Caller
}

/** Describes topics in the order of their names, a page at a time (KIP-966). It creates none. */
export const describeTopicPartitionsHandler: ApiHandler<
  DescribeTopicPartitionsRequest,
  DescribeTopicPartitionsResponse
> = {
  api: DescribeTopicPartitionsApi,
  access: 'inHandler',
  handle(request, exchange, broker) {
    const { config, metadata } = broker
    const asked = request.topics.map(({ name }) => name)
    const start = request.cursor ?? { topicName: '', partitionIndex: 0 }
    const isAstray = request.cursor !== null && asked.length > 0 && !asked.includes(start.topicName)
    if (isAstray || start.partitionIndex < 0) {
      const topics = asked.map((name) => failedTopic(name, ErrorCode.INVALID_REQUEST))
      return exchange.respond({ throttleTimeMs: 0, topics, nextCursor: null })
    }
    const limit = Math.min(
      request.responsePartitionLimit,
      config.get('max.request.partition.size.limit'),
    )
    const caller = new Caller(exchange, broker)
    const wanted = [...new Set(asked)].filter((name) => name >= start.topicName)
    const denied = new Set(wanted.filter((name) => !caller.mayOnTopic(AclOperation.DESCRIBE, name)))
    const allowed = wanted.filter((name) => !denied.has(name))
    const answer = () => {
      const { image } = metadata
      const names = asked.length > 0 ? allowed : visibleTopics(caller)
      const brokers = brokersOn(image, exchange.connection.listenerName)
      const reachable = new Set(brokers.map(({ id }) => id))
      const response = page(image, { names, start, limit: Math.max(limit, 1), reachable, caller })
      for (const name of denied)
        response.topics.push(failedTopic(name, ErrorCode.TOPIC_AUTHORIZATION_FAILED))
      return response
    }
    return allowed.every((name) => metadata.image.topicByName(name))
      ? exchange.respond(answer())
      : respondWhenFresh(exchange, broker, answer)
  },
}

function visibleTopics(caller: Caller): string[] {
  const names = caller.image.topics().map(({ name }) => name)
  return names.filter((name) => caller.hasOnTopic(AclOperation.DESCRIBE, name))
}

function page(
  image: MetadataImage,
  { names, start, limit, reachable, caller }: PageRequest,
): DescribeTopicPartitionsResponse {
  const topics: DescribeTopicPartitionsResponseTopic[] = []
  const endAt = (topicName: string, partitionIndex: number) => {
    return { throttleTimeMs: 0, topics, nextCursor: { topicName, partitionIndex } }
  }
  let room = limit
  for (const name of names.filter((each) => each >= start.topicName).toSorted()) {
    if (room === 0) return endAt(name, 0)
    const topic = image.topicByName(name)
    const topicAuthorizedOperations = caller.operationsOn(ResourceType.TOPIC, name)
    if (!topic) {
      const errorCode = checkTopicName(name)
        ? ErrorCode.INVALID_TOPIC_EXCEPTION
        : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
      topics.push({
        ...failedTopic(name, errorCode),
        isInternal: isInternalTopic(name),
        topicAuthorizedOperations,
      })
      continue
    }
    const first = name === start.topicName ? start.partitionIndex : 0
    const partitions = topic.partitions
      .slice(first, first + room)
      .map((state, at) => describePartition(state, first + at, reachable))
    topics.push({
      errorCode: ErrorCode.NONE,
      name,
      topicId: topic.id,
      isInternal: topic.isInternal,
      partitions,
      topicAuthorizedOperations,
    })
    if (first + room < topic.partitions.length) return endAt(name, first + room)
    room -= partitions.length
  }
  return { throttleTimeMs: 0, topics, nextCursor: null }
}

/** Unlike in Metadata, a partition without a leader has no error. */
function describePartition(
  { leader, leaderEpoch, replicas, isr, elr = [], lastKnownElr = [] }: PartitionImage,
  partitionIndex: number,
  reachable: ReadonlySet<number>,
): DescribeTopicPartitionsResponsePartition {
  return {
    errorCode: ErrorCode.NONE,
    partitionIndex,
    leaderId: reachable.has(leader) ? leader : NO_LEADER,
    leaderEpoch,
    replicaNodes: replicas,
    isrNodes: isr,
    eligibleLeaderReplicas: elr,
    lastKnownElr,
    offlineReplicas: replicas.filter((id) => !reachable.has(id)),
  }
}

function failedTopic(name: string, errorCode: number): DescribeTopicPartitionsResponseTopic {
  return {
    errorCode,
    name,
    topicId: ZERO_UUID,
    isInternal: false,
    partitions: [],
    topicAuthorizedOperations: OPERATIONS_OMITTED,
  }
}
