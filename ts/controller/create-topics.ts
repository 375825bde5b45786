import { checkTopicOverrides } from '../config/topic-config.js'
import { collisionKey, type MetadataImage, type TopicImage } from '../metadata/image.js'
import type { TopicRecord } from '../metadata/records.js'
import { checkTopicName, CLUSTER_METADATA_TOPIC } from '../metadata/topic-name.js'
import { ApiError, ErrorCode, invalidRequest } from '../protocol/errors.js'
import { USE_DEFAULT } from '../protocol/field-values.js'
import type {
  CreatableTopic,
  CreatableTopicResult,
  CreateTopicsResponse,
} from '../protocol/generated/create-topics.js'
import { ZERO_UUID } from '../protocol/uuid.js'
import { checkAssignments, newPartition, placerFor } from './assignments.js'
import { singleReplicaNotices } from './brokers/warnings.js'
import type { Decision, DecisionContext } from './decision.js'
import { checkClusterSize, checkRequestSize } from './limits.js'
import type { CreationRequest, NewTopic } from './messages.js'
import { checkStaysCompacted, isCoordinatorTopic } from './internal-topics.js'
import type { Placer, Replicas } from './placement.js'

/** Each topic succeeds or fails by itself. The results leave `configs` for the broker to fill. */
export function createTopics(
  image: MetadataImage,
  request: CreationRequest,
  context: DecisionContext,
): Decision<CreateTopicsResponse> {
  const { candidates, refused } = screenNames(request.topics)
  const partitions = candidates.reduce((sum, topic) => sum + partitionsAsked(topic, context), 0)
  checkRequestSize(partitions)
  const plan = new TopicPlan(image, context)
  const results = candidates.map((topic) => {
    const own = image.topicByName(topic.name)
    if (own && own.id === topic.proposedId) return createdTopic(own)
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

function createdTopic({ name, id, partitions }: TopicRecord | TopicImage): CreatableTopicResult {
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
function screenNames(topics: readonly NewTopic[]): {
  candidates: NewTopic[]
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
  readonly #ids = new Set([ZERO_UUID])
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
  add(topic: NewTopic): TopicRecord {
    this.#checkName(topic.name)
    const configs = checkConfigs(topic)
    const placement = this.#place(topic)
    // Else a cluster that clients have filled could never have groups or transactions.
    if (!isCoordinatorTopic(topic.name))
      checkClusterSize(this.#partitionCount, placement.length, this.#context)
    const record: TopicRecord = {
      type: 'topic',
      id: this.#idFor(topic),
      name: topic.name,
      configs,
      partitions: placement.map((replicas) => newPartition(this.#image, replicas)),
    }
    this.#topicsByKey.set(collisionKey(topic.name), record)
    this.#partitionCount += placement.length
    return record
  }

  /** No id is used twice, as it would be if the topic were deleted before the request is resent. */
  #idFor({ proposedId = ZERO_UUID }: NewTopic): string {
    const image = this.#image
    const isUsed =
      this.#ids.has(proposedId) || image.topicById(proposedId) || image.wasDeleted(proposedId)
    this.#ids.add(proposedId)
    return isUsed ? this.#context.randomUuid() : proposedId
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
      throw invalidRequest(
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
  if (isCoordinatorTopic(topic.name)) overrides.set('cleanup.policy', 'compact')
  for (const { name, value } of topic.configs) {
    if (value === null) {
      throw new ApiError(ErrorCode.INVALID_CONFIG, `The setting ${JSON.stringify(name)} is null.`)
    }
    overrides.set(name, value)
  }
  const fault = checkTopicOverrides(overrides)
  if (fault) throw new ApiError(ErrorCode.INVALID_CONFIG, fault)
  const configs = Object.fromEntries(overrides)
  checkStaysCompacted(topic.name, configs)
  return configs
}
