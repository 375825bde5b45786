// SyncGroup and Heartbeat in a classic group.

import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { HeartbeatRequest } from '../../protocol/generated/heartbeat.js'
import type { SyncGroupRequest, SyncGroupResponse } from '../../protocol/generated/sync-group.js'
import type { Operation } from '../operation.js'
import type { Call } from '../../coordinator/outcome.js'
import { checkMember } from '../refusals.js'
import {
  generationRecord,
  NO_BYTES,
  type ClassicGroup,
  type ClassicMember,
} from './classic-group.js'
import { markSynced, rebalance, renewSession } from './rebalance.js'
import { answerSync, syncRefusal, syncResponse } from './responses.js'

/** Gives undefined if the request is parked. */
export function syncClassicGroup(
  op: Operation,
  group: ClassicGroup,
  request: SyncGroupRequest,
  call: Call<SyncGroupResponse>,
): SyncGroupResponse | undefined {
  const { memberId, assignment } = memberOfGeneration(group, request)
  checkProtocol(request, group)
  if (group.state === 'PreparingRebalance') return syncRefusal(ErrorCode.REBALANCE_IN_PROGRESS)
  markSynced(op, group, memberId)
  if (group.state === 'Stable') return syncResponse(group, assignment)

  answerSync(op, group, memberId, syncRefusal(ErrorCode.REBALANCE_IN_PROGRESS))
  group.parkedSyncs.set(memberId, call.token)
  if (memberId === group.leaderId) completeGeneration(op, group, request)
  return undefined
}

function completeGeneration(op: Operation, group: ClassicGroup, request: SyncGroupRequest): void {
  const assignments = new Map(request.assignments.map((each) => [each.memberId, each.assignment]))
  const members = Array.from(group.members.values(), (member) => ({
    ...member,
    assignment: assignments.get(member.memberId) ?? NO_BYTES,
  }))
  const isStored = op.attempt(`store the assignment of group ${group.groupId}`, () =>
    op.write([generationRecord(group, members, op.now.wallMs)]),
  )
  for (const memberId of group.parkedSyncs.keys()) {
    const member = group.members.get(memberId)!
    const response = isStored
      ? syncResponse(group, member.assignment)
      : syncRefusal(ErrorCode.UNKNOWN_SERVER_ERROR)
    answerSync(op, group, memberId, response)
    renewSession(op, group, member)
  }
  if (!isStored) rebalance(op, group, 'its assignment is too large to store')
}

/** Gives the error code. */
export function heartbeatInClassicGroup(
  op: Operation,
  group: ClassicGroup,
  request: HeartbeatRequest,
): number {
  renewSession(op, group, memberOfGeneration(group, request))
  return group.state === 'PreparingRebalance' ? ErrorCode.REBALANCE_IN_PROGRESS : ErrorCode.NONE
}

function memberOfGeneration(group: ClassicGroup, request: HeartbeatRequest): ClassicMember {
  checkMember(group, request.memberId, request.groupInstanceId)
  if (request.generationId !== group.generationId) throw new ApiError(ErrorCode.ILLEGAL_GENERATION)
  return group.members.get(request.memberId)!
}

/** KIP-559: from version 5, SyncGroup repeats what JoinGroup answered. */
export function checkProtocol(
  { protocolType, protocolName }: SyncGroupRequest,
  joined: Pick<ClassicGroup, 'protocolType' | 'protocolName'>,
): void {
  if (differ(protocolType, joined.protocolType) || differ(protocolName, joined.protocolName)) {
    throw new ApiError(ErrorCode.INCONSISTENT_GROUP_PROTOCOL)
  }
}

function differ(a: string | null, b: string | null): boolean {
  return a !== null && b !== null && a !== b
}
