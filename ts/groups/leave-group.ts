// LeaveGroup, from a group of either type. From version 3 a request names many members, and a tool
// may name a static one by its instance id alone.

import { ApiError, ErrorCode } from '../protocol/errors.js'
import type {
  LeaveGroupRequest,
  LeaveGroupResponse,
  MemberIdentity,
} from '../protocol/generated/leave-group.js'
import { removePendingMember } from './classic/pending-members.js'
import { rebalance, removeMember } from './classic/rebalance.js'
import { fenceMembers } from './consumer/fencing.js'
import type { Operation } from './operation.js'
import { checkGroupId, checkMember } from './refusals.js'
import type { Group } from './shard-state.js'

export function leaveGroup(
  op: Operation,
  request: LeaveGroupRequest,
  version: number,
): LeaveGroupResponse {
  checkGroupId(request.groupId)
  const group = op.state.groups.get(request.groupId)
  const identities =
    version >= 3
      ? request.members
      : [{ memberId: request.memberId, groupInstanceId: null, reason: null }]

  const leaving = new Set<string>()
  const members = identities.map((identity) => {
    const { memberId, groupInstanceId } = identity
    const errorCode = group ? admit(group, identity, leaving) : ErrorCode.UNKNOWN_MEMBER_ID
    return { memberId, groupInstanceId, errorCode }
  })
  if (group && leaving.size > 0) {
    const reason = identities[0]!.reason
    removeMembers(op, group, [...leaving], reason ? `left (${reason})` : 'left')
  }
  return version >= 3
    ? { throttleTimeMs: 0, errorCode: ErrorCode.NONE, members }
    : { throttleTimeMs: 0, errorCode: members[0]!.errorCode, members: [] }
}

/** Adds the member to those that leave, or says why not. */
function admit(group: Group, identity: MemberIdentity, leaving: Set<string>): number {
  const { groupInstanceId } = identity
  const holder = groupInstanceId === null ? undefined : group.staticMembers.get(groupInstanceId)
  const memberId = identity.memberId || (holder ?? '')
  if (group.type === 'classic' && leaving.has(memberId)) return ErrorCode.UNKNOWN_MEMBER_ID
  try {
    const isPending = group.type === 'classic' && group.pendingMembers.has(memberId)
    if (!isPending) checkMember(group, memberId, groupInstanceId)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    return error.code
  }
  leaving.add(memberId)
  return ErrorCode.NONE
}

export function removeMembers(
  op: Operation,
  group: Group,
  memberIds: readonly string[],
  left: string,
): void {
  if (group.type === 'consumer') return fenceMembers(op, group, memberIds, left)
  for (const memberId of memberIds) {
    removePendingMember(op, group, memberId)
    removeMember(op, group, memberId)
  }
  if (!group.isEmpty) rebalance(op, group, `member ${memberIds.join(', ')} ${left}`)
}
