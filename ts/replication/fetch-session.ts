import { MAX_TOPIC_NAME_LENGTH } from '../metadata/topic-name.js'
import { ErrorCode } from '../protocol/errors.js'
import type { FetchPartition, FetchRequest, PartitionData } from '../protocol/generated/fetch.js'

const MAX_EPOCH = 2 ** 31 - 1

export function nextSessionEpoch(epoch: number): number {
  return epoch === MAX_EPOCH ? 1 : epoch + 1
}

/** One partition that a client fetches. */
export interface FetchTarget {
  readonly key: string
  /** The topic's id in the versions that use ids, and its name before. */
  readonly topic: string
  request: FetchPartition
  /** What the client was last told. */
  sentHighWatermark: number
  sentLogStartOffset: number
}

/** The request's partitions in its order. Of one named twice, the second entry counts. */
export function targetsOf(request: FetchRequest, usesTopicIds: boolean): Map<string, FetchTarget> {
  return addTargets(new Map(), request, usesTopicIds)
}

function addTargets(
  targets: Map<string, FetchTarget>,
  { topics }: FetchRequest,
  usesTopicIds: boolean,
): Map<string, FetchTarget> {
  for (const { topic: name, topicId, partitions } of topics) {
    const topic = usesTopicIds ? topicId : name
    for (const request of partitions) {
      const key = keyOf(topic, request.partition)
      const known = targets.get(key)
      if (known !== undefined) known.request = request
      else targets.set(key, { key, topic, request, sentHighWatermark: -1, sentLogStartOffset: -1 })
    }
  }
  return targets
}

export function forgetTargets(
  targets: Map<string, FetchTarget>,
  { forgottenTopicsData }: FetchRequest,
  usesTopicIds: boolean,
): void {
  for (const { topic, topicId, partitions } of forgottenTopicsData) {
    for (const partition of partitions) {
      targets.delete(keyOf(usesTopicIds ? topicId : topic, partition))
    }
  }
}

/** A longer name is no topic's, and must not be copied for each partition. */
function keyOf(topic: string, partition: number): string {
  return `${partition} ${topic.slice(0, MAX_TOPIC_NAME_LENGTH + 1)}`
}

/** The partitions that one client fetches, so that requests and responses carry only changes. */
export class FetchSession {
  /** What the next request must carry. */
  epoch = 1
  lastUsedMs = 0

  constructor(
    readonly id: number,
    readonly principal: string,
    readonly usesTopicIds: boolean,
    readonly targets: Map<string, FetchTarget>,
  ) {}

  advance(request: FetchRequest): void {
    this.epoch = nextSessionEpoch(this.epoch)
    addTargets(this.targets, request, this.usesTopicIds)
    forgetTargets(this.targets, request, this.usesTopicIds)
  }

  /** Notes what the client is told, and gives whether any of it is news. */
  noteResponse(target: FetchTarget, data: PartitionData): boolean {
    const hasRecords = (data.records?.length ?? 0) > 0
    const hasNews =
      hasRecords ||
      data.errorCode !== ErrorCode.NONE ||
      data.divergingEpoch !== undefined ||
      data.highWatermark !== target.sentHighWatermark ||
      data.logStartOffset !== target.sentLogStartOffset
    target.sentHighWatermark = data.highWatermark
    target.sentLogStartOffset = data.logStartOffset
    // To the back of the line, so that a byte limit starves no partition.
    if (hasRecords && this.targets.delete(target.key)) this.targets.set(target.key, target)
    return hasNews
  }
}
