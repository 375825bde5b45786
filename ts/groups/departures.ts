// In the development profile, a member need not time out to be gone: its connections tell.

import { abandonPendingMember } from './classic/pending-members.js'
import { removeMembers } from './leave-group.js'
import type { Operation } from './operation.js'
import type { Group } from './shard-state.js'

/** Removes the members that have closed all their connections. */
export function removeDeparted(op: Operation): void {
  const { groups, presence } = op.state
  for (const group of groups.values()) {
    removeIf(op, group, (memberId) => presence.hasAbandonedAll(group.groupId, memberId))
  }
}

/**
 * A newcomer waits for no member that has no connection. That covers those whose end the broker
 * could not see, as when it was restarted together with their application.
 */
export function makeWayFor(op: Operation, groupId: string, newcomerId: string): void {
  const { groups, presence } = op.state
  const group = groups.get(groupId)
  if (!group || !op.settings.removesDisconnectedMembers) return
  removeIf(op, group, (id) => id !== newcomerId && !presence.isConnected(groupId, id))
}

/** A static member is meant to keep its place across a restart. */
function removeIf(op: Operation, group: Group, isGone: (memberId: string) => boolean): void {
  const gone = [...group.members]
    .filter(([memberId, { instanceId }]) => instanceId === null && isGone(memberId))
    .map(([memberId]) => memberId)
  if (gone.length > 0) {
    op.attempt(`remove members of group ${group.groupId}`, () =>
      removeMembers(op, group, gone, 'has no connection left'),
    )
    op.endSet()
  }
  if (group.type !== 'classic') return
  for (const memberId of group.pendingMembers) {
    if (isGone(memberId)) abandonPendingMember(op, group, memberId)
  }
}
