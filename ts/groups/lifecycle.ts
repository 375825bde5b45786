// How many groups there may be, and how they come to an end: by deletion or by age.

import { ApiError, ErrorCode } from '../protocol/errors.js'
import { expiredOffsets } from './offsets/expiry.js'
import type { Operation } from './operation.js'
import { existingGroup } from './refusals.js'
import type { Group } from './shard-state.js'

const SWEEP = 'sweep'
const REST_OF_SWEEP = 'rest of sweep'
/** Groups and offsets that a sweep looks at before it lets requests through: a few milliseconds. */
const SWEEP_SLICE = 2000
const EARLY_SWEEP_MS = 1000

/** Refuses a join that would make one group too many, with a code that clients retry. */
export function checkRoomForGroup(op: Operation, groupId: string): void {
  const { groups, offsets } = op.state
  const max = op.settings.maxGroupsWithoutOffsets
  if (groups.has(groupId) || groups.size - offsets.groupCount < max) return
  const message =
    `The coordinator has ${max} groups that have committed no offset ` +
    '(klamm.group.max.uncommitted.groups), and takes no new group until one of them commits or is empty.'
  if (op.deadlines.get(op.state, SWEEP)! > op.now.monotonicMs + EARLY_SWEEP_MS) {
    op.note(message)
    op.after(EARLY_SWEEP_MS, op.state, SWEEP, sweep)
  }
  throw new ApiError(ErrorCode.COORDINATOR_NOT_AVAILABLE, message)
}

export function deleteGroup(op: Operation, groupId: string): void {
  const group = existingGroup(op, groupId)
  if (!group.isEmpty) {
    throw new ApiError(ErrorCode.NON_EMPTY_GROUP, `Group ${groupId} still has members.`)
  }
  op.writeEach(op.state.offsets.tombstones(groupId, () => true))
  removeGroup(op, group)
}

/** Leaves the group's offsets. */
export function removeGroup(op: Operation, group: Group): void {
  op.write(group.tombstones())
  op.endSet()
  forgetGroup(op, group)
}

/** Drops what is not durable of a group that is gone. */
export function forgetGroup(op: Operation, group: Group): void {
  op.deadlines.cancelAll(group)
  if (group.type === 'classic') {
    for (const memberId of group.pendingMembers) op.state.pendingMembers.delete(memberId)
  }
}

export function scheduleSweep(op: Operation): void {
  op.after(op.settings.offsetsRetentionCheckIntervalMs, op.state, SWEEP, sweep)
}

/** Removes offsets that have expired, and empty groups that have none left. */
function sweep(op: Operation): void {
  scheduleSweep(op)
  if (op.deadlines.get(op.state, REST_OF_SWEEP) === undefined) {
    sweepSlice(op, op.state.groups.values())
  }
}

/** However long that takes. */
export function sweepAtOnce(op: Operation): void {
  scheduleSweep(op)
  sweepSlice(op, op.state.groups.values(), Infinity)
}

function sweepSlice(op: Operation, groups: Iterator<Group, unknown>, maxWork = SWEEP_SLICE): void {
  for (let work = 0; work < maxWork; work++) {
    const next = groups.next()
    if (next.done) return
    const group = next.value
    for (const partitions of op.state.offsets.of(group.groupId).values()) work += partitions.size
    op.attempt(`expire the offsets of group ${group.groupId}`, () => {
      op.writeEach(expiredOffsets(op, group))
      const isAwaited = group.type === 'classic' && group.pendingMembers.size > 0
      if (group.isEmpty && !isAwaited && !op.state.offsets.hasAny(group.groupId)) {
        removeGroup(op, group)
      }
    })
  }
  op.after(1, op.state, REST_OF_SWEEP, (later) => sweepSlice(later, groups))
}
