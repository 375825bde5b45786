import { existingTopic } from '../../metadata/existing-topic.js'
import type { MetadataImage } from '../../metadata/image.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type {
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse,
  ReassignablePartition,
} from '../../protocol/generated/alter-partition-reassignments.js'
import { checkReplicas } from '../assignments.js'
import { type Decision, outcomeOf } from '../decision.js'
import { checkPartitionCount } from '../limits.js'
import { PartitionChanges } from './changes.js'
import { beginReassignment, cancelReassignment } from './reassignment.js'

/** Starts, replaces or, with null for the replicas, cancels each reassignment by itself (KIP-455). */
export function alterPartitionReassignments(
  image: MetadataImage,
  { topics, allowReplicationFactorChange }: AlterPartitionReassignmentsRequest,
): Decision<AlterPartitionReassignmentsResponse> {
  checkPartitionCount(topics)
  const changes = new PartitionChanges(image)
  const alter = (name: string, { partitionIndex: index, replicas }: ReassignablePartition) =>
    changes.change(existingTopic(image, name), index, (draft, rules) => {
      if (replicas === null) return cancelReassignment(draft, rules)
      const factor = draft.replicas.length - draft.removing.length
      checkReplicas(image, index, replicas)
      if (!allowReplicationFactorChange && replicas.length !== factor) {
        throw new ApiError(
          ErrorCode.INVALID_REPLICATION_FACTOR,
          `The request forbids a change of the replication factor, as from ${factor} to ${replicas.length}.`,
        )
      }
      return beginReassignment(draft, replicas)
    })
  const responses = topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map((asked) => ({
      partitionIndex: asked.partitionIndex,
      ...outcomeOf(() => alter(name, asked)),
    })),
  }))
  return changes.decision({
    throttleTimeMs: 0,
    allowReplicationFactorChange,
    errorCode: ErrorCode.NONE,
    errorMessage: null,
    responses,
  })
}
