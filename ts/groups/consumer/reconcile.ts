// Moves one member towards its target. A partition goes to its next owner only after the last one
// has reported it given up, or has been fenced.

import type { Operation } from '../operation.js'
import type { TopicPartition } from '../records/group-record.js'
import type { ConsumerGroup } from './consumer-group.js'
import {
  forEachPartition,
  hold,
  MemberState,
  NOTHING,
  samePartitions,
  type Holdings,
  type MemberAssignment,
} from './member-assignment.js'
import { assignmentRecord } from './records.js'

/** What the member says that it owns. Null if it does not say, which confirms nothing. */
export type Owned = readonly TopicPartition[] | null

export function reconcile(
  op: Operation,
  group: ConsumerGroup,
  memberId: string,
  owned: Owned,
  hasResubscribed: boolean,
): void {
  const current = group.assignmentOf(memberId)
  const mustStay =
    group.isReconciled(memberId) ||
    (current.state === MemberState.UNREVOKED_PARTITIONS && ownsAny(owned, current.revoking))
  if (mustStay && !hasResubscribed) return

  // The target can be older than the subscription, while the assignor rests.
  const topicIds = group.subscriptions.topicIdsOf(memberId, group.members.get(memberId)!, op.image)
  const next = mustStay
    ? withoutOtherTopics(current, topicIds, owned)
    : towardsTarget(group, memberId, topicIds, owned)
  if (!sameAssignment(current, next)) op.write([assignmentRecord(group.groupId, memberId, next)])
}

function towardsTarget(
  group: ConsumerGroup,
  memberId: string,
  topicIds: ReadonlySet<string>,
  owned: Owned,
): MemberAssignment {
  const current = group.assignmentOf(memberId)
  const target = group.targetOf(memberId)
  const { assigned, revoking } = split(
    current.assigned,
    (topicId, partition) => topicIds.has(topicId) && Boolean(target.get(topicId)?.has(partition)),
  )
  if (revoking.size > 0 && ownsAny(owned, revoking)) return revoke(current, assigned, revoking)

  const memberEpoch = group.assignmentEpoch
  let state: number = MemberState.STABLE
  forEachPartition(target, (topicId, partition) => {
    if (!topicIds.has(topicId) || assigned.get(topicId)?.has(partition)) return
    const owner = group.ownerOf(topicId, partition) ?? memberId
    if (owner === memberId) hold(assigned, topicId, partition, memberEpoch)
    else state = MemberState.UNRELEASED_PARTITIONS
  })
  const previousMemberEpoch = current.memberEpoch
  return { memberEpoch, previousMemberEpoch, state, assigned, revoking: NOTHING }
}

/** Stays in its epoch, and gives up the topics that it no longer subscribes to. */
function withoutOtherTopics(
  current: MemberAssignment,
  topicIds: ReadonlySet<string>,
  owned: Owned,
): MemberAssignment {
  const { assigned, revoking } = split(current.assigned, (topicId) => topicIds.has(topicId))
  if (revoking.size === 0) return current
  for (const [topicId, epochs] of current.revoking) {
    for (const [partition, epoch] of epochs) hold(revoking, topicId, partition, epoch)
  }
  if (ownsAny(owned, revoking)) return revoke(current, assigned, revoking)
  return { ...current, previousMemberEpoch: current.memberEpoch, assigned }
}

function revoke(
  { memberEpoch }: MemberAssignment,
  assigned: Holdings,
  revoking: Holdings,
): MemberAssignment {
  const state = MemberState.UNREVOKED_PARTITIONS
  return { memberEpoch, previousMemberEpoch: memberEpoch, state, assigned, revoking }
}

function split(
  holdings: Holdings,
  isKept: (topicId: string, partition: number) => boolean,
): Record<'assigned' | 'revoking', Map<string, Map<number, number>>> {
  const assigned = new Map<string, Map<number, number>>()
  const revoking = new Map<string, Map<number, number>>()
  for (const [topicId, epochs] of holdings) {
    for (const [partition, epoch] of epochs) {
      hold(isKept(topicId, partition) ? assigned : revoking, topicId, partition, epoch)
    }
  }
  return { assigned, revoking }
}

function ownsAny(owned: Owned, holdings: Holdings): boolean {
  return (
    owned?.some(({ topicId, partitions }) =>
      partitions.some((partition) => holdings.get(topicId)?.has(partition)),
    ) ?? true
  )
}

export function ownsOnly(owned: Owned, holdings: Holdings): boolean {
  return (
    owned?.every(({ topicId, partitions }) =>
      partitions.every((partition) => holdings.get(topicId)?.has(partition)),
    ) ?? false
  )
}

function sameAssignment(a: MemberAssignment, b: MemberAssignment): boolean {
  return (
    a.memberEpoch === b.memberEpoch &&
    a.previousMemberEpoch === b.previousMemberEpoch &&
    a.state === b.state &&
    samePartitions(a.assigned, b.assigned) &&
    samePartitions(a.revoking, b.revoking)
  )
}
