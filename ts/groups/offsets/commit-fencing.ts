// Who may commit. A member that has lost a partition must not rewind its new owner's offset.

import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { OffsetCommitRequest } from '../../protocol/generated/offset-commit.js'
import type { ClassicGroup } from '../classic/classic-group.js'
import { renewSession } from '../classic/rebalance.js'
import type { ConsumerGroup } from '../consumer/consumer-group.js'
import type { Operation } from '../operation.js'
import { checkMember, groupNotFound } from '../refusals.js'

type PartitionCheck = (topicId: string, partition: number) => void

/** Throws ApiError, as does the check that it gives if the answer depends on the partition. */
export function admitCommit(
  op: Operation,
  request: OffsetCommitRequest,
  version: number,
): PartitionCheck | undefined {
  const group = op.state.groups.get(request.groupId)
  // Tools, and consumers that pick their own partitions, commit without being members.
  if (request.generationIdOrMemberEpoch < 0 && (!group || group.isEmpty)) return undefined
  if (!group) {
    throw version >= 9 ? groupNotFound(request.groupId) : new ApiError(ErrorCode.ILLEGAL_GENERATION)
  }
  if (group.type === 'consumer') return admitToConsumerGroup(group, request, version)
  admitToClassicGroup(op, group, request)
  return undefined
}

function admitToClassicGroup(
  op: Operation,
  group: ClassicGroup,
  { memberId, groupInstanceId, generationIdOrMemberEpoch }: OffsetCommitRequest,
): void {
  checkMember(group, memberId, groupInstanceId)
  if (generationIdOrMemberEpoch !== group.generationId) {
    throw new ApiError(ErrorCode.ILLEGAL_GENERATION)
  }
  // While a rebalance only prepares, members still own their partitions and must save their work.
  if (group.state === 'CompletingRebalance') throw new ApiError(ErrorCode.REBALANCE_IN_PROGRESS)
  renewSession(op, group, group.members.get(memberId)!)
}

function admitToConsumerGroup(
  group: ConsumerGroup,
  { memberId, generationIdOrMemberEpoch: epoch }: OffsetCommitRequest,
  version: number,
): PartitionCheck | undefined {
  checkMember(group, memberId, null)
  if (version < 9 && !group.usesClassicProtocol(memberId)) {
    throw new ApiError(ErrorCode.UNSUPPORTED_VERSION)
  }
  const { memberEpoch, assigned, revoking } = group.assignmentOf(memberId)
  if (epoch === memberEpoch) return undefined
  if (epoch > memberEpoch) throw staleEpoch(group, memberId)
  // KIP-1251: an older epoch will do for a partition that the member has held ever since.
  return (topicId, partition) => {
    const since = assigned.get(topicId)?.get(partition) ?? revoking.get(topicId)?.get(partition)
    if (since === undefined || epoch < since) throw staleEpoch(group, memberId)
  }
}

export function staleEpoch(group: ConsumerGroup, memberId: string): ApiError {
  const isClassic = group.usesClassicProtocol(memberId)
  return new ApiError(isClassic ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.STALE_MEMBER_EPOCH)
}
