// Who may commit. A member that has lost a partition must not rewind its new owner's offset.

import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { OffsetCommitRequest } from '../../protocol/generated/offset-commit.js'
import type { ClassicGroup } from '../classic/classic-group.js'
import { renewSession } from '../classic/rebalance.js'
import type { ConsumerGroup } from '../consumer/consumer-group.js'
import type { Operation } from '../operation.js'
import { checkMember, groupNotFound } from '../refusals.js'
import type { Group } from '../shard-state.js'

export type PartitionCheck = (topicId: string, partition: number) => void

type Committer = Pick<
  OffsetCommitRequest,
  'groupId' | 'memberId' | 'groupInstanceId' | 'generationIdOrMemberEpoch'
>

/** Throws ApiError, as does the check that it gives if the answer depends on the partition. */
export function admitCommit(
  op: Operation,
  committer: Committer,
  version: number,
): PartitionCheck | undefined {
  const { memberId } = committer
  const knowsEpochs = version >= 9
  const group = groupToCheck(op, committer, knowsEpochs)
  if (!group) return undefined
  if (group.type === 'consumer') {
    checkMember(group, memberId, null)
    if (!knowsEpochs && !group.usesClassicProtocol(memberId)) {
      throw new ApiError(ErrorCode.UNSUPPORTED_VERSION)
    }
    return checkEpoch(group, committer, knowsEpochs)
  }
  checkGeneration(group, committer)
  // While a rebalance only prepares, members still own their partitions and must save their work.
  if (group.state === 'CompletingRebalance') throw new ApiError(ErrorCode.REBALANCE_IN_PROGRESS)
  renewSession(op, group, group.members.get(memberId)!)
  return undefined
}

/** As `admitCommit`. The producer sends it, so it is no sign of the member's life. */
export function admitTransactionalCommit(
  op: Operation,
  committer: Committer,
  version: number,
): PartitionCheck | undefined {
  const { memberId, groupInstanceId, generationIdOrMemberEpoch: epoch } = committer
  const knowsEpochs = version >= 6
  const group = groupToCheck(op, committer, knowsEpochs)
  if (!group) return undefined
  // Before KIP-447 a producer knew only the group's id, and its transactional id did all fencing.
  const namesNobody = memberId === '' && groupInstanceId === null
  if (group.type === 'consumer') {
    if (namesNobody && epoch === -1) return undefined
    checkMember(group, memberId, null)
    return checkEpoch(group, committer, knowsEpochs)
  }
  if (!namesNobody || epoch >= 0) checkGeneration(group, committer)
  return undefined
}

/** Tools, and consumers that pick their own partitions, commit without being members. */
function groupToCheck(
  op: Operation,
  committer: Committer,
  knowsEpochs: boolean,
): Group | undefined {
  const group = op.state.groups.get(committer.groupId)
  if (committer.generationIdOrMemberEpoch < 0 && (!group || group.isEmpty)) return undefined
  if (group) return group
  throw knowsEpochs ? groupNotFound(committer.groupId) : new ApiError(ErrorCode.ILLEGAL_GENERATION)
}

function checkGeneration(
  group: ClassicGroup,
  { memberId, groupInstanceId, generationIdOrMemberEpoch }: Committer,
): void {
  checkMember(group, memberId, groupInstanceId)
  if (generationIdOrMemberEpoch !== group.generationId) {
    throw new ApiError(ErrorCode.ILLEGAL_GENERATION)
  }
}

function checkEpoch(
  group: ConsumerGroup,
  { memberId, generationIdOrMemberEpoch: epoch }: Committer,
  knowsEpochs: boolean,
): PartitionCheck | undefined {
  const { memberEpoch, assigned, revoking } = group.assignmentOf(memberId)
  if (epoch === memberEpoch) return undefined
  const refusal = () =>
    knowsEpochs ? staleEpoch(group, memberId) : new ApiError(ErrorCode.ILLEGAL_GENERATION)
  if (epoch > memberEpoch) throw refusal()
  // KIP-1251: an older epoch will do for a partition that the member has held ever since.
  return (topicId, partition) => {
    const since = assigned.get(topicId)?.get(partition) ?? revoking.get(topicId)?.get(partition)
    if (since === undefined || epoch < since) throw refusal()
  }
}

export function staleEpoch(group: ConsumerGroup, memberId: string): ApiError {
  const isClassic = group.usesClassicProtocol(memberId)
  return new ApiError(isClassic ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.STALE_MEMBER_EPOCH)
}
