// JoinGroup to a classic group. Version 4 brought MEMBER_ID_REQUIRED (KIP-394), 5 static members
// (KIP-345), and 9 a way to tell a returning leader to skip the assignment (KIP-814).

import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { JoinGroupRequest, JoinGroupResponse } from '../../protocol/generated/join-group.js'
import { checkRoomForGroup, removeGroup } from '../lifecycle.js'
import { MAX_MEMBER_ID_PREFIX_BYTES } from '../limits.js'
import { TooLargeError, type Operation } from '../operation.js'
import type { Call } from '../../coordinator/outcome.js'
import { checkMember, checkMetadataGrowth } from '../refusals.js'
import { memberBytes, NO_BYTES, type ClassicGroup, type ClassicMember } from './classic-group.js'
import { addPendingMember, removePendingMember } from './pending-members.js'
import { protocolBytes, sameProtocols } from './protocols.js'
import { awaitFirstGeneration, rebalance, removeMember } from './rebalance.js'
import { answerJoin, joinRefusal, joinResponse } from './responses.js'
import { replaceStaticMember } from './static-member.js'

type JoinCall = Call<JoinGroupResponse>

/** Gives undefined if the request is parked. The group is classic, or empty, or does not exist. */
export function joinClassicGroup(
  op: Operation,
  request: JoinGroupRequest,
  call: JoinCall,
): JoinGroupResponse | undefined {
  const { groupId, memberId, protocolType, protocols } = request
  const found = op.state.groups.get(groupId)
  const group = found?.type === 'classic' ? found : undefined
  if (!group && memberId !== '') return joinRefusal(ErrorCode.UNKNOWN_MEMBER_ID, memberId)
  if (group && !hasRoomFor(op, group, request)) {
    op.note(`Group ${groupId} is full: group.max.size is ${op.settings.classicMaxSize}.`)
    turnAway(op, group, memberId)
    return joinRefusal(ErrorCode.GROUP_MAX_SIZE_REACHED)
  }
  const isSupported =
    group && !group.isEmpty
      ? group.supports(protocolType, protocols)
      : protocolType !== '' && protocols.length > 0
  if (!isSupported) return joinRefusal(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, memberId)
  if (protocolBytes(protocols) > op.maxBatchBytes) {
    throw new TooLargeError(
      `A member of group ${groupId} has more metadata than a batch of ${op.maxBatchBytes} bytes ` +
        'can store. Raise max.message.bytes of the topic __consumer_offsets.',
    )
  }

  if (group && memberId !== '') return joinWithId(op, group, request, call)
  checkRoomForGroup(op, groupId)
  if (found?.type === 'consumer') removeGroup(op, found)
  return joinWithoutId(op, op.state.classicGroup(groupId), request, call)
}

function hasRoomFor(op: Operation, group: ClassicGroup, request: JoinGroupRequest): boolean {
  const { groupInstanceId } = request
  const returning = groupInstanceId === null ? undefined : group.staticMembers.get(groupInstanceId)
  const memberId = returning ?? request.memberId
  // During the join phase the first to come get the places, so a group above the limit shrinks.
  const seated = group.state === 'PreparingRebalance' ? group.parkedJoins : group.members
  return seated.has(memberId) || seated.size < op.settings.classicMaxSize
}

function turnAway(op: Operation, group: ClassicGroup, memberId: string): void {
  removePendingMember(op, group, memberId)
  if (group.state !== 'PreparingRebalance') return
  removeMember(op, group, memberId)
  rebalance(op, group, 'it is full')
}

function joinWithoutId(
  op: Operation,
  group: ClassicGroup,
  request: JoinGroupRequest,
  call: JoinCall,
): JoinGroupResponse | undefined {
  const instanceId = request.groupInstanceId
  const prefix = Buffer.from(instanceId ?? call.clientId)
  const memberId = `${prefix.toString('utf8', 0, MAX_MEMBER_ID_PREFIX_BYTES)}-${op.randomUuid()}`
  if (instanceId === null && call.version >= 4) {
    addPendingMember(op, group, memberId, request.sessionTimeoutMs)
    return joinRefusal(ErrorCode.MEMBER_ID_REQUIRED, memberId)
  }
  const oldId = instanceId === null ? undefined : group.staticMembers.get(instanceId)
  if (oldId === undefined) return addMember(op, group, memberId, request, call)
  const old = group.members.get(oldId)!
  return replaceStaticMember(
    op,
    group,
    old,
    { ...updated(op, group, old, request), memberId },
    call,
  )
}

function joinWithId(
  op: Operation,
  group: ClassicGroup,
  request: JoinGroupRequest,
  call: JoinCall,
): JoinGroupResponse | undefined {
  const { memberId, groupInstanceId } = request
  if (groupInstanceId === null && group.pendingMembers.has(memberId)) {
    return addMember(op, group, memberId, request, call)
  }
  try {
    checkMember(group, memberId, groupInstanceId)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    return joinRefusal(error.code, memberId)
  }

  // A member that asks for nothing new has missed its answer. But a stable group's leader rejoins
  // when it sees the topics change, which the members' metadata does not show.
  const member = group.members.get(memberId)!
  const isRepeat =
    group.state === 'CompletingRebalance' ||
    (group.state === 'Stable' && memberId !== group.leaderId)
  if (isRepeat && sameProtocols(member.protocols, request.protocols)) {
    return joinResponse(group, memberId)
  }
  group.put(updated(op, group, member, request))
  answerJoin(op, group, memberId, joinRefusal(ErrorCode.REBALANCE_IN_PROGRESS, memberId))
  group.parkedJoins.set(memberId, call.token)
  rebalance(op, group, `member ${memberId} rejoined${reasonOf(request)}`)
  return undefined
}

function addMember(
  op: Operation,
  group: ClassicGroup,
  memberId: string,
  request: JoinGroupRequest,
  call: JoinCall,
): undefined {
  const member: ClassicMember = {
    memberId,
    instanceId: request.groupInstanceId,
    clientId: call.clientId,
    clientHost: call.clientHost,
    rebalanceTimeoutMs: request.rebalanceTimeoutMs,
    sessionTimeoutMs: request.sessionTimeoutMs,
    protocols: request.protocols,
    assignment: NO_BYTES,
  }
  const growth = memberBytes(member)
  checkMetadataGrowth(op, group.groupId, group.metadataBytes + growth, growth)
  removePendingMember(op, group, memberId)
  if (group.members.size === 0) group.protocolType = request.protocolType
  if (group.initialDelay) group.initialDelay.hasNewMember = true
  group.put(member)
  group.parkedJoins.set(memberId, call.token)
  awaitFirstGeneration(op, group, memberId)
  rebalance(op, group, `member ${memberId} joined${reasonOf(request)}`)
  return undefined
}

function updated(
  op: Operation,
  group: ClassicGroup,
  member: ClassicMember,
  { protocols, rebalanceTimeoutMs, sessionTimeoutMs }: JoinGroupRequest,
): ClassicMember {
  const growth = protocolBytes(protocols) - protocolBytes(member.protocols)
  checkMetadataGrowth(op, group.groupId, group.metadataBytes + growth, growth)
  return { ...member, protocols, rebalanceTimeoutMs, sessionTimeoutMs }
}

function reasonOf({ reason }: JoinGroupRequest): string {
  return reason ? ` (${reason})` : ''
}
