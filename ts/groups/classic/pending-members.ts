// KIP-394: a first join only gets an id. A client that gives up and asks again adds no member.

import { MAX_PENDING_MEMBERS } from '../limits.js'
import type { Operation } from '../operation.js'
import type { ClassicGroup } from './classic-group.js'
import { maybeCompleteJoin } from './rebalance.js'

const deadlineOf = (memberId: string): string => `pending ${memberId}`

export function addPendingMember(
  op: Operation,
  group: ClassicGroup,
  memberId: string,
  timeoutMs: number,
): void {
  group.pendingMembers.add(memberId)
  op.state.pendingMembers.set(memberId, group)
  op.after(timeoutMs, group, deadlineOf(memberId), (later) =>
    abandonPendingMember(later, group, memberId),
  )
  if (op.state.pendingMembers.size > MAX_PENDING_MEMBERS) {
    const [oldest] = op.state.pendingMembers
    abandonPendingMember(op, oldest![1], oldest![0])
  }
}

export function removePendingMember(op: Operation, group: ClassicGroup, memberId: string): void {
  if (!group.pendingMembers.delete(memberId)) return
  op.state.pendingMembers.delete(memberId)
  op.deadlines.cancel(group, deadlineOf(memberId))
}

export function abandonPendingMember(op: Operation, group: ClassicGroup, memberId: string): void {
  removePendingMember(op, group, memberId)
  maybeCompleteJoin(op, group)
}
