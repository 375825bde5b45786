import { existingTopic } from '../metadata/existing-topic.js'
import type { MetadataImage, TopicImage } from '../metadata/image.js'
import type { NewPartitionsRecord } from '../metadata/records.js'
import { ApiError, ErrorCode, invalidRequest } from '../protocol/errors.js'
import type {
  CreatePartitionsRequest,
  CreatePartitionsResponse,
  CreatePartitionsTopic,
} from '../protocol/generated/create-partitions.js'
import { checkReplicas, newPartition, placerFor } from './assignments.js'
import {
  checkChangeCount,
  type Decision,
  type DecisionContext,
  outcomeOf,
  repeatedIn,
} from './decision.js'
import { checkMayGrow } from './internal-topics.js'
import { checkClusterSize, checkRequestSize } from './limits.js'
import { without } from './partitions/draft.js'
import type { Placer, Replicas } from './placement.js'

/** Each topic grows or fails by itself. One that is named twice gets one result. */
export function createPartitions(
  image: MetadataImage,
  { topics, validateOnly }: CreatePartitionsRequest,
  context: DecisionContext,
): Decision<CreatePartitionsResponse> {
  checkChangeCount(topics.length, 'topics')
  const repeated = repeatedIn(topics.map(({ name }) => name))
  const records: NewPartitionsRecord[] = []
  const placer = placerFor(image)
  let added = 0

  const grow = (asked: CreatePartitionsTopic): void => {
    if (repeated.has(asked.name)) {
      throw invalidRequest('The request names this topic more than once.')
    }
    const topic = existingTopic(image, asked.name)
    const count = checkGrowth(topic, asked)
    checkRequestSize(added + count)
    checkClusterSize(image.partitionCount + added, count, context)
    const partitions = place(image, topic, asked, placer).map((each) => newPartition(image, each))
    records.push({ type: 'newPartitions', topicId: topic.id, partitions })
    added += count
  }
  const distinct = new Map(topics.map((asked) => [asked.name, asked]))
  const results = Array.from(distinct, ([name, asked]) => ({
    name,
    ...outcomeOf(() => grow(asked)),
  }))
  return { records: validateOnly ? [] : records, response: { throttleTimeMs: 0, results } }
}

/** Gives the number of partitions to add. */
function checkGrowth(
  { name, partitions }: TopicImage,
  { count, assignments }: CreatePartitionsTopic,
): number {
  const added = count - partitions.length
  if (added <= 0) {
    throw new ApiError(
      ErrorCode.INVALID_PARTITIONS,
      `Topic '${name}' has ${partitions.length} partitions, and can only grow: ${count} is no more.`,
    )
  }
  checkMayGrow(name)
  if (assignments !== null && assignments.length !== added) {
    throw new ApiError(
      ErrorCode.INVALID_REPLICA_ASSIGNMENT,
      `The request adds ${added} partitions, and assigns replicas to ${assignments.length}.`,
    )
  }
  return added
}

function place(
  image: MetadataImage,
  { partitions }: TopicImage,
  { count, assignments }: CreatePartitionsTopic,
  placer: Placer,
): Replicas[] {
  const siblings = partitions.map(({ replicas, removing = [] }) => without(replicas, removing))
  const replicationFactor = siblings[0]?.length ?? 1
  if (assignments !== null) {
    return assignments.map(({ brokerIds: replicas }, at) =>
      checkReplicas(image, partitions.length + at, replicas, replicationFactor),
    )
  }
  return placer.place(count - partitions.length, replicationFactor, siblings)
}
