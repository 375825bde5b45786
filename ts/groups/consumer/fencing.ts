// The deadlines of a consumer group's members, and the removal of those that leave or miss one.

import { downgrade, mayDowngrade } from '../migration/downgrade.js'
import type { Operation } from '../operation.js'
import type { ConsumerGroup } from './consumer-group.js'
import { MemberState, STATIC_LEAVE_EPOCH } from './member-assignment.js'
import { memberTombstones, targetEpochRecord } from './records.js'
import { updateGroupEpoch } from './target.js'
import { sessionTimeoutOf } from './timing.js'

/** What a member can be waited for, and what it has failed to do if it is late. */
const DUTIES = {
  heartbeat: 'sent no heartbeat within its session timeout',
  revoke: 'did not give up its partitions within its rebalance timeout',
  join: 'did not rejoin within its rebalance timeout',
  sync: 'sent no SyncGroup within its rebalance timeout',
}

type Duty = keyof typeof DUTIES

/** The member is fenced unless it is excused in time. A session starts anew; other waits go on. */
export function awaitMember(
  op: Operation,
  group: ConsumerGroup,
  memberId: string,
  duty: Duty,
): void {
  const name = `${duty} ${memberId}`
  if (duty !== 'heartbeat' && op.deadlines.get(group, name) !== undefined) return
  const { rebalanceTimeoutMs, classicMemberMetadata } = group.members.get(memberId)!
  const sessionMs = classicMemberMetadata?.sessionTimeoutMs ?? sessionTimeoutOf(op, group.groupId)
  op.after(duty === 'heartbeat' ? sessionMs : rebalanceTimeoutMs, group, name, (later) =>
    fenceMembers(later, group, [memberId], DUTIES[duty]),
  )
}

export function excuseMember(
  op: Operation,
  group: ConsumerGroup,
  memberId: string,
  duties: readonly string[] = Object.keys(DUTIES),
): void {
  for (const duty of duties) op.deadlines.cancel(group, `${duty} ${memberId}`)
}

/** Starts the member's session, and the wait for its partitions if it owes any. */
export function watchMember(op: Operation, group: ConsumerGroup, memberId: string): void {
  awaitMember(op, group, memberId, 'heartbeat')
  const { state, memberEpoch } = group.assignmentOf(memberId)
  const owes = state === MemberState.UNREVOKED_PARTITIONS && memberEpoch !== STATIC_LEAVE_EPOCH
  // A classic member's time starts when a heartbeat tells it to rejoin.
  if (owes && !group.usesClassicProtocol(memberId)) awaitMember(op, group, memberId, 'revoke')
}

/** Starts the deadlines of a group that has come from records. */
export function resumeConsumerGroup(op: Operation, group: ConsumerGroup): void {
  for (const memberId of group.members.keys()) watchMember(op, group, memberId)
}

/** Removes the members, which frees their partitions. */
export function fenceMembers(
  op: Operation,
  group: ConsumerGroup,
  memberIds: readonly string[],
  reason: string,
): void {
  const { groupId } = group
  if (!mayDowngrade(op, group, memberIds) || !downgrade(op, group, memberIds)) {
    op.allOrNothing(() => {
      op.write(memberIds.flatMap((memberId) => memberTombstones(groupId, memberId)))
      updateGroupEpoch(op, group, true)
      if (group.isEmpty) op.write([targetEpochRecord(groupId, group.groupEpoch, 0)])
    })
    for (const memberId of memberIds) excuseMember(op, group, memberId)
  }
  op.note(`Group ${groupId} rebalances: member ${memberIds.join(', ')} ${reason}`)
}
