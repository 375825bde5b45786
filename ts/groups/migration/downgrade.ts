// A consumer group becomes a classic one when only classic members are left in it.

import { generationRecord, type ClassicMember } from '../classic/classic-group.js'
import { selectProtocol } from '../classic/protocols.js'
import { resumeClassicGroup } from '../classic/rebalance.js'
import type { ConsumerGroup } from '../consumer/consumer-group.js'
import { forgetGroup } from '../lifecycle.js'
import type { Operation } from '../operation.js'
import { assignmentBytes } from './embedded.js'

export function mayDowngrade(
  op: Operation,
  group: ConsumerGroup,
  leaving: readonly string[],
): boolean {
  const { migrationPolicy, classicMaxSize } = op.settings
  if (migrationPolicy !== 'bidirectional' && migrationPolicy !== 'downgrade') return false
  const staying = group.members.size - leaving.length
  const leavingClassic = leaving.filter((memberId) => group.usesClassicProtocol(memberId)).length
  const stayingClassic = group.classicSupport.memberCount - leavingClassic
  return staying > 0 && staying === stayingClassic && staying <= classicMaxSize
}

/** Gives false, and changes nothing, if the classic group would be too large to store. */
export function downgrade(
  op: Operation,
  group: ConsumerGroup,
  leaving: readonly string[],
): boolean {
  const { groupId } = group
  const gone = new Set(leaving)
  const members = [...group.members.keys()]
    .filter((memberId) => !gone.has(memberId))
    .map((memberId) => convert(op, group, memberId))
  const generation = {
    groupId,
    generationId: group.groupEpoch,
    protocolType: group.protocolType,
    protocolName: selectProtocol(members),
    // A record without a leader stands for a rebalance that is due, which so outlasts a restart.
    leaderId: gone.size === 0 && group.state === 'Stable' ? members[0]!.memberId : null,
  }
  const isStored = op.attempt(`move group ${groupId} to the classic protocol`, () =>
    op.allOrNothing(() =>
      op.write([...group.tombstones(), generationRecord(generation, members, op.now.wallMs)]),
    ),
  )
  if (!isStored) return false

  op.note(`Group ${groupId} moves to the classic protocol`)
  forgetGroup(op, group)
  const classic = op.state.classicGroup(groupId)
  // The record has only the chosen one of the protocols that they offer.
  for (const member of members) classic.put(member)
  resumeClassicGroup(op, classic)
  return true
}

function convert(op: Operation, group: ConsumerGroup, memberId: string): ClassicMember {
  const member = group.members.get(memberId)!
  const { sessionTimeoutMs, supportedProtocols: protocols } = member.classicMemberMetadata!
  const { assigned } = group.assignmentOf(memberId)
  return {
    memberId,
    instanceId: member.instanceId,
    clientId: member.clientId,
    clientHost: member.clientHost,
    rebalanceTimeoutMs: member.rebalanceTimeoutMs,
    sessionTimeoutMs,
    protocols,
    assignment: assignmentBytes(op.image, assigned, protocols[0]!.metadata),
  }
}
