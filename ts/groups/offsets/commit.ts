// OffsetCommit. Version 7 added the instance id, 9 the member epoch of KIP-848, and 10 topic ids.

import type { TopicImage } from '../../metadata/image.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type {
  OffsetCommitRequest,
  OffsetCommitRequestPartition,
  OffsetCommitRequestTopic,
  OffsetCommitResponse,
} from '../../protocol/generated/offset-commit.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import { TooLargeError, type Operation } from '../operation.js'
import type { GroupRecord } from '../records/group-record.js'
import { admitCommit } from './commit-fencing.js'
import { PartitionErrors } from './partition-errors.js'

interface Commit {
  readonly asked: OffsetCommitRequestTopic
  readonly topic: TopicImage
  readonly partition: OffsetCommitRequestPartition
}

export function commitOffsets(
  op: Operation,
  request: OffsetCommitRequest,
  version: number,
): OffsetCommitResponse {
  const errors = new PartitionErrors()
  const commits: Commit[] = []
  const byId = version >= 10
  for (const asked of request.topics) {
    const topic = byId ? op.image.topicById(asked.topicId) : op.image.topicByName(asked.name)
    const code = byId && !topic ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    for (const partition of asked.partitions) {
      if (topic?.partitions[partition.partitionIndex]) commits.push({ asked, topic, partition })
      else errors.add(asked.name, asked.topicId, partition.partitionIndex, code)
    }
  }

  const fits = ({ committedMetadata }: OffsetCommitRequestPartition): boolean =>
    (committedMetadata?.length ?? 0) <= op.settings.offsetMetadataMaxBytes
  const storable = commits.filter(({ partition }) => fits(partition))
  const refusal = commits.length > 0 ? store(op, request, version, storable) : undefined
  const codeOf = (partition: OffsetCommitRequestPartition): number =>
    refusal ?? (fits(partition) ? ErrorCode.NONE : ErrorCode.OFFSET_METADATA_TOO_LARGE)

  // As in Kafka, the answer has the request's shape unless some partition is unknown.
  if (errors.topics.length > 0) {
    for (const { asked, partition } of commits) {
      errors.add(asked.name, asked.topicId, partition.partitionIndex, codeOf(partition))
    }
    return { throttleTimeMs: 0, topics: errors.topics }
  }
  const topics = request.topics
    .filter(({ partitions }) => partitions.length > 0)
    .map(({ name, topicId, partitions }) => ({
      name,
      topicId,
      partitions: partitions.map((each) => ({
        partitionIndex: each.partitionIndex,
        errorCode: codeOf(each),
      })),
    }))
  return { throttleTimeMs: 0, topics }
}

/** Stores all of the commits, or none and gives the error code. */
function store(
  op: Operation,
  request: OffsetCommitRequest,
  version: number,
  commits: readonly Commit[],
): number | undefined {
  try {
    const checkPartition = admitCommit(op, request, version)
    for (const { topic, partition } of commits) checkPartition?.(topic.id, partition.partitionIndex)
    op.write(commits.map((commit) => recordOf(op, request, commit)))
    return undefined
  } catch (error) {
    if (error instanceof TooLargeError) return ErrorCode.INVALID_COMMIT_OFFSET_SIZE
    if (error instanceof ApiError) return error.code
    throw error
  }
}

function recordOf(
  op: Operation,
  { groupId, retentionTimeMs }: OffsetCommitRequest,
  { topic, partition }: Commit,
): GroupRecord {
  const { wallMs } = op.now
  const hasRetention = retentionTimeMs !== -1
  return {
    type: 'offsetCommit',
    key: { group: groupId, topic: topic.name, partition: partition.partitionIndex },
    value: {
      offset: partition.committedOffset,
      leaderEpoch: partition.committedLeaderEpoch,
      metadata: partition.committedMetadata ?? '',
      commitTimestamp: wallMs,
      expireTimestamp: hasRetention ? Math.max(wallMs + retentionTimeMs, 0) : -1,
      // The record's version that has an expiry time has no topic id.
      topicId: hasRetention ? ZERO_UUID : topic.id,
    },
  }
}
