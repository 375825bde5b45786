import { checkTopicOverrides } from '../config/topic-config.js'
import { collisionKey, type MetadataImage } from '../metadata/image.js'
import type { TopicRecord } from '../metadata/records.js'
import {
  checkTopicName,
  CLUSTER_METADATA_TOPIC,
  GROUP_METADATA_TOPIC,
} from '../metadata/topic-name.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type {
  CreatableTopic,
  CreatableTopicResult,
  CreateTopicsRequest,
  CreateTopicsResponse,
} from '../protocol/generated/create-topics.js'
import { ZERO_UUID } from '../protocol/uuid.js'
import { checkAssignments, newPartition, placerFor } from './assignments.js'
import { singleReplicaNotices } from './brokers/warnings.js'
import type { Decision, DecisionContext } from './decision.js'
import { checkOffsetsTopicConfigs } from './offsets-topic.js'
import type { Placer, Replicas } from './placement.js'

/** As in Kafka. */
export const MAX_PARTITIONS_PER_REQUEST = 10_000

/** Every broker holds the whole image in memory, and reads it at each start. */
export const MAX_PARTITIONS_PER_CLUSTER = 200_000

/** In place of a partition count or a replication factor. */
export const USE_DEFAULT = -1

/** Each topic succeeds or fails by itself. The results leave `configs` for the broker to fill. */
export function createTopics(
  image: MetadataImage,
  request: CreateTopicsRequest,
  context: DecisionContext,
): Decision<CreateTopicsResponse> {
  const { candidates, refused } = screenNames(request.topics)
  const partitions = candidates.reduce((sum, topic) => sum + partitionsAsked(topic, context), 0)
  checkRequestSize(partitions)
  const plan = new TopicPlan(image, context)
  const results = candidates.map((topic) => {
    try {
      return createdTopic(plan.add(topic))
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      return failedTopic(topic.name, error.code, error.message)
    }
  })
  const records = request.validateOnly ? [] : plan.records()
  return {
    records,
    notices: image.brokers.size > 1 ? singleReplicaNotices(records) : [],
    response: { throttleTimeMs: 0, topics: [...results, ...refused] },
  }
}

export function checkRequestSize(partitions: number): void {
  if (partitions <= MAX_PARTITIONS_PER_REQUEST) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `One request creates at most ${MAX_PARTITIONS_PER_REQUEST} partitions, and this asks for ${partitions}.`,
  )
}

export function checkClusterSize(partitions: number, added: number): void {
  if (partitions + added <= MAX_PARTITIONS_PER_CLUSTER) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `A cluster has at most ${MAX_PARTITIONS_PER_CLUSTER} partitions, and this one has ${partitions} already.`,
  )
}

/** For a request that names partitions which exist. It may name all that a cluster can have. */
export function checkPartitionCount(topics: readonly { partitions: readonly unknown[] }[]): void {
  const count = topics.reduce((sum, { partitions }) => sum + Math.max(partitions.length, 1), 0)
  if (count <= MAX_PARTITIONS_PER_CLUSTER) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `One request names at most ${MAX_PARTITIONS_PER_CLUSTER} partitions, and this names ${count}.`,
  )
}

export function failedTopic(
  name: string,
  errorCode: number,
  errorMessage: string,
): CreatableTopicResult {
  return {
    name,
    topicId: ZERO_UUID,
    errorCode,
    errorMessage,
    numPartitions: -1,
    replicationFactor: -1,
    configs: [],
  }
}

function createdTopic({ name, id, partitions }: TopicRecord): CreatableTopicResult {
  return {
    name,
    topicId: id,
    errorCode: ErrorCode.NONE,
    errorMessage: null,
    numPartitions: partitions.length,
    replicationFactor: partitions[0]?.replicas.length ?? 0,
    configs: [],
  }
}

/** As in Kafka, a repeated or reserved name gets one result, after those of the other topics. */
function screenNames(topics: readonly CreatableTopic[]): {
  candidates: CreatableTopic[]
  refused: CreatableTopicResult[]
} {
  const seen = new Set<string>()
  const reasons = new Map<string, string>()
  for (const { name } of topics) {
    if (seen.has(name)) reasons.set(name, 'The request names this topic more than once.')
    else if (name === CLUSTER_METADATA_TOPIC) reasons.set(name, `The name ${name} is reserved.`)
    seen.add(name)
  }
  return {
    candidates: topics.filter(({ name }) => !reasons.has(name)),
    refused: Array.from(reasons, ([name, reason]) =>
      failedTopic(name, ErrorCode.INVALID_REQUEST, reason),
    ),
  }
}

function partitionsAsked(topic: CreatableTopic, context: DecisionContext): number {
  if (topic.assignments.length > 0) return topic.assignments.length
  if (topic.numPartitions === USE_DEFAULT) return context.defaultPartitions
  // A topic with a bad count weighs one, so that the limit bounds the number of topics too.
  return Math.max(topic.numPartitions, 1)
}

/** The topics of one request, each checked against the image and those before it. */
class TopicPlan {
  readonly #image: MetadataImage
  readonly #context: DecisionContext
  readonly #topicsByKey = new Map<string, TopicRecord>()
  #partitionCount: number
  #placer: Placer | undefined

  constructor(image: MetadataImage, context: DecisionContext) {
    this.#image = image
    this.#context = context
    this.#partitionCount = image.partitionCount
  }

  records(): TopicRecord[] {
    return [...this.#topicsByKey.values()]
  }

  /** The checks run in Kafka's order, so a topic with several faults gets the same error. */
  add(topic: CreatableTopic): TopicRecord {
    this.#checkName(topic.name)
    const configs = checkConfigs(topic)
    const placement = this.#place(topic)
    checkClusterSize(this.#partitionCount, placement.length)
    const record: TopicRecord = {
      type: 'topic',
      id: this.#context.randomUuid(),
      name: topic.name,
      configs,
      partitions: placement.map((replicas) => newPartition(this.#image, replicas)),
    }
    this.#topicsByKey.set(collisionKey(topic.name), record)
    this.#partitionCount += placement.length
    return record
  }

  #checkName(name: string): void {
    const fault = checkTopicName(name)
    if (fault) throw new ApiError(ErrorCode.INVALID_TOPIC_EXCEPTION, fault)
    const other = this.#image.topicCollidingWith(name) ?? this.#topicsByKey.get(collisionKey(name))
    if (!other) return
    if (other.name === name) {
      throw new ApiError(ErrorCode.TOPIC_ALREADY_EXISTS, `Topic '${name}' already exists.`)
    }
    throw new ApiError(
      ErrorCode.INVALID_TOPIC_EXCEPTION,
      `Topic '${name}' collides with '${other.name}': metric names do not tell '.' from '_'.`,
    )
  }

  #place(topic: CreatableTopic): Replicas[] {
    const { assignments, numPartitions, replicationFactor } = topic
    if (assignments.length > 0) {
      if (numPartitions === USE_DEFAULT && replicationFactor === USE_DEFAULT) {
        return checkAssignments(this.#image, assignments)
      }
      throw new ApiError(
        ErrorCode.INVALID_REQUEST,
        'With a replica assignment, the partition count and the replication factor must be -1.',
      )
    }
    checkCount(replicationFactor, 'replication factor', ErrorCode.INVALID_REPLICATION_FACTOR)
    checkCount(numPartitions, 'partition count', ErrorCode.INVALID_PARTITIONS)
    const { defaultReplicationFactor: byDefault } = this.#context
    this.#placer ??= placerFor(this.#image)
    return this.#placer.place(
      partitionsAsked(topic, this.#context),
      replicationFactor === USE_DEFAULT ? byDefault : replicationFactor,
    )
  }
}

function checkCount(count: number, what: string, errorCode: ApiError['code']): void {
  if (count > 0 || count === USE_DEFAULT) return
  throw new ApiError(errorCode, `The ${what} is ${count}; give 1 or more, or -1 for the default.`)
}

function checkConfigs(topic: CreatableTopic): Record<string, string> {
  const overrides = new Map<string, string>()
  if (topic.name === GROUP_METADATA_TOPIC) overrides.set('cleanup.policy', 'compact')
  for (const { name, value } of topic.configs) {
    if (value === null) {
      throw new ApiError(ErrorCode.INVALID_CONFIG, `The setting ${JSON.stringify(name)} is null.`)
    }
    overrides.set(name, value)
  }
  const fault = checkTopicOverrides(overrides)
  if (fault) throw new ApiError(ErrorCode.INVALID_CONFIG, fault)
  const configs = Object.fromEntries(overrides)
  checkOffsetsTopicConfigs(topic.name, configs)
  return configs
}
