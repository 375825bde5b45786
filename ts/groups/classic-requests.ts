// Takes the classic protocol's requests to the group that they name, which may be of either type.

import { ErrorCode } from '../protocol/errors.js'
import type { HeartbeatRequest } from '../protocol/generated/heartbeat.js'
import type { JoinGroupRequest, JoinGroupResponse } from '../protocol/generated/join-group.js'
import type { SyncGroupRequest, SyncGroupResponse } from '../protocol/generated/sync-group.js'
import { joinClassicGroup } from './classic/join.js'
import { joinRefusal } from './classic/responses.js'
import { heartbeatInClassicGroup, syncClassicGroup } from './classic/sync.js'
import { makeWayFor } from './departures.js'
import { joinConsumerGroup } from './migration/classic-join.js'
import { heartbeatInConsumerGroup, syncConsumerGroup } from './migration/classic-sync.js'
import type { Operation } from './operation.js'
import type { Call } from '../coordinator/outcome.js'
import { checkGroupId, unknownMember } from './refusals.js'
import type { Group } from './shard-state.js'

/** Gives undefined if the request is parked. */
export function joinGroup(
  op: Operation,
  asked: JoinGroupRequest,
  call: Call<JoinGroupResponse>,
): JoinGroupResponse | undefined {
  const { groupId, memberId, sessionTimeoutMs } = asked
  if (groupId === '') return joinRefusal(ErrorCode.INVALID_GROUP_ID, memberId)
  const { classicMinSessionTimeoutMs, classicMaxSessionTimeoutMs } = op.settings
  if (
    sessionTimeoutMs < classicMinSessionTimeoutMs ||
    sessionTimeoutMs > classicMaxSessionTimeoutMs
  ) {
    return joinRefusal(ErrorCode.INVALID_SESSION_TIMEOUT, memberId)
  }
  if (memberId === '') makeWayFor(op, groupId, memberId)
  // Version 0 has only the one timeout.
  const request =
    asked.rebalanceTimeoutMs === -1 ? { ...asked, rebalanceTimeoutMs: sessionTimeoutMs } : asked
  const group = op.state.groups.get(groupId)
  return group?.type === 'consumer' && !group.isEmpty
    ? joinConsumerGroup(op, group, request, call)
    : joinClassicGroup(op, request, call)
}

/** The id of the member whose join is parked, which the member itself may not know yet. */
export function joinerOf(
  op: Operation,
  { groupId }: JoinGroupRequest,
  { token }: Call<JoinGroupResponse>,
): string {
  const group = op.state.groups.get(groupId)
  for (const [memberId, parked] of group?.type === 'classic' ? group.parkedJoins : []) {
    if (parked === token) return memberId
  }
  return ''
}

/** Gives undefined if the request is parked. */
export function syncGroup(
  op: Operation,
  request: SyncGroupRequest,
  call: Call<SyncGroupResponse>,
): SyncGroupResponse | undefined {
  const group = groupOfMember(op, request)
  return group.type === 'consumer'
    ? syncConsumerGroup(op, group, request)
    : syncClassicGroup(op, group, request, call)
}

/** Gives the error code. */
export function heartbeat(op: Operation, request: HeartbeatRequest): number {
  const group = groupOfMember(op, request)
  return group.type === 'consumer'
    ? heartbeatInConsumerGroup(op, group, request)
    : heartbeatInClassicGroup(op, group, request)
}

function groupOfMember(op: Operation, { groupId, memberId }: HeartbeatRequest): Group {
  checkGroupId(groupId)
  const group = op.state.groups.get(groupId)
  if (!group) throw unknownMember(groupId, memberId)
  return group
}
