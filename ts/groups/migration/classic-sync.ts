// SyncGroup and Heartbeat of a classic member in a consumer group. Such a member can only move on by
// joining again, so it is told of a rebalance whenever it has a step to take.

import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { HeartbeatRequest } from '../../protocol/generated/heartbeat.js'
import type { SyncGroupRequest, SyncGroupResponse } from '../../protocol/generated/sync-group.js'
import { syncRefusal, syncResponse } from '../classic/responses.js'
import { checkProtocol } from '../classic/sync.js'
import type { ConsumerGroup } from '../consumer/consumer-group.js'
import { awaitMember, excuseMember } from '../consumer/fencing.js'
import { forEachPartition, MemberState } from '../consumer/member-assignment.js'
import { updateGroupEpoch, updateTarget } from '../consumer/target.js'
import type { Operation } from '../operation.js'
import type { ClassicProtocol } from '../records/group-record.js'
import { checkMember, unknownMember } from '../refusals.js'
import { assignmentBytes } from './embedded.js'

export function syncConsumerGroup(
  op: Operation,
  group: ConsumerGroup,
  request: SyncGroupRequest,
): SyncGroupResponse {
  const { memberId } = request
  const protocol = protocolOfMember(group, request)
  checkProtocol(request, { protocolType: group.protocolType, protocolName: protocol.name })
  const { memberEpoch, state, assigned } = group.assignmentOf(memberId)
  // A member with partitions to give up learns which from this answer, however old its epoch.
  if (memberEpoch < group.assignmentEpoch && state !== MemberState.UNREVOKED_PARTITIONS) {
    awaitMember(op, group, memberId, 'join')
    return syncRefusal(ErrorCode.REBALANCE_IN_PROGRESS)
  }
  excuseMember(op, group, memberId, ['sync'])
  awaitMember(op, group, memberId, 'heartbeat')
  return syncResponse(request, assignmentBytes(op.image, assigned, protocol.metadata))
}

/** Gives the error code. */
export function heartbeatInConsumerGroup(
  op: Operation,
  group: ConsumerGroup,
  request: HeartbeatRequest,
): number {
  const { memberId } = request
  protocolOfMember(group, request)
  // With no member of KIP-848 left to do so, nothing else would move the group on.
  if (group.classicSupport.memberCount === group.members.size) {
    op.allOrNothing(() => {
      updateGroupEpoch(op, group, false)
      updateTarget(op, group, memberId)
    })
  }
  awaitMember(op, group, memberId, 'heartbeat')
  if (!hasStepToTake(group, memberId)) return ErrorCode.NONE
  awaitMember(op, group, memberId, 'join')
  return ErrorCode.REBALANCE_IN_PROGRESS
}

function hasStepToTake(group: ConsumerGroup, memberId: string): boolean {
  const { memberEpoch, state } = group.assignmentOf(memberId)
  if (memberEpoch < group.assignmentEpoch || state === MemberState.UNREVOKED_PARTITIONS) return true
  if (state === MemberState.STABLE) return false
  let isAllFree = true
  forEachPartition(group.targetOf(memberId), (topicId, partition) => {
    isAllFree &&= (group.ownerOf(topicId, partition) ?? memberId) === memberId
  })
  return isAllFree
}

/** The protocol that the member was told at its join. Throws unless it is in that generation. */
function protocolOfMember(group: ConsumerGroup, request: HeartbeatRequest): ClassicProtocol {
  const { memberId } = request
  checkMember(group, memberId, request.groupInstanceId)
  const classic = group.members.get(memberId)!.classicMemberMetadata
  if (!classic) throw unknownMember(group.groupId, memberId)
  if (request.generationId !== group.assignmentOf(memberId).memberEpoch) {
    throw new ApiError(ErrorCode.ILLEGAL_GENERATION)
  }
  return classic.supportedProtocols[0]!
}
