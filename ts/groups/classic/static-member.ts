import { ErrorCode } from '../../protocol/errors.js'
import type { JoinGroupResponse } from '../../protocol/generated/join-group.js'
import type { Operation } from '../operation.js'
import type { Call } from '../../coordinator/outcome.js'
import {
  generationOf,
  generationRecord,
  type ClassicGroup,
  type ClassicMember,
} from './classic-group.js'
import { selectProtocol } from './protocols.js'
import { rebalance, removeMember, renewSession } from './rebalance.js'
import { answerJoin, answerSync, joinRefusal, joinResponse, syncRefusal } from './responses.js'

/**
 * A static member is back under a new id, which fences the old one. A stable group that can keep
 * its protocol does not rebalance, so the new id is stored here: else a restart would bring the old
 * one back, and both would own the partitions. Gives undefined if the request is parked.
 */
export function replaceStaticMember(
  op: Operation,
  group: ClassicGroup,
  old: ClassicMember,
  member: ClassicMember,
  call: Call<JoinGroupResponse>,
): JoinGroupResponse | undefined {
  const { memberId } = member
  const oldLeaderId = group.leaderId
  const leaderId = oldLeaderId === old.memberId ? memberId : oldLeaderId
  const members = group.state === 'Stable' ? membersWith(group, old, member) : undefined
  const record =
    members && selectProtocol(members) === group.protocolName
      ? generationRecord({ ...generationOf(group), leaderId }, members, op.now.wallMs)
      : undefined
  if (record) op.checkFits([record])

  answerJoin(op, group, old.memberId, joinRefusal(ErrorCode.FENCED_INSTANCE_ID, old.memberId))
  answerSync(op, group, old.memberId, syncRefusal(ErrorCode.FENCED_INSTANCE_ID))
  removeMember(op, group, old.memberId)
  group.put(member)
  group.leaderId = leaderId
  renewSession(op, group, member)

  if (!record) {
    group.parkedJoins.set(memberId, call.token)
    rebalance(op, group, `static member ${member.instanceId} returned as ${memberId}`)
    return undefined
  }
  op.write([record])
  const response = joinResponse(group, memberId)
  // A stable group would not hand out a new assignment. Older clients are kept from making one by
  // being told that the leader is still their old id.
  return call.version >= 9
    ? { ...response, skipAssignment: leaderId === memberId }
    : { ...response, leader: oldLeaderId ?? '', members: [] }
}

function membersWith(
  group: ClassicGroup,
  old: ClassicMember,
  member: ClassicMember,
): ClassicMember[] {
  return Array.from(group.members.values(), (each) => (each === old ? member : each))
}
