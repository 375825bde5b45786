// The phases of a classic rebalance, and the deadlines that keep each from lasting for ever.

import { ErrorCode } from '../../protocol/errors.js'
import type { Operation } from '../operation.js'
import {
  generationOf,
  generationRecord,
  type ClassicGroup,
  type ClassicMember,
} from './classic-group.js'
import { selectProtocol } from './protocols.js'
import { answerJoin, answerSync, joinRefusal, joinResponse, syncRefusal } from './responses.js'

const JOIN_PHASE = 'join phase'
const SYNC_PHASE = 'sync phase'
const sessionOf = (memberId: string): string => `session ${memberId}`

/** As in Kafka. A new member cannot heartbeat while its first join is parked, and may be gone. */
const NEW_MEMBER_JOIN_TIMEOUT_MS = 5 * 60_000

/**
 * With no initial delay, the first generation still waits this long for clients that have just been
 * given an id. They are one round trip away, and would cost the group a second rebalance.
 */
const PENDING_MEMBERS_GRACE_MS = 100

export function renewSession(op: Operation, group: ClassicGroup, member: ClassicMember): void {
  const { memberId } = member
  op.after(member.sessionTimeoutMs, group, sessionOf(memberId), (later) => {
    // The phase's own deadline covers a parked request, and its answer starts a new session.
    if (group.parkedJoins.has(memberId) || group.parkedSyncs.has(memberId)) return
    evict(later, group, memberId, 'sent no heartbeat within its session timeout')
  })
}

export function awaitFirstGeneration(op: Operation, group: ClassicGroup, memberId: string): void {
  op.after(NEW_MEMBER_JOIN_TIMEOUT_MS, group, sessionOf(memberId), (later) =>
    evict(later, group, memberId, 'waited too long for its first generation'),
  )
}

function evict(op: Operation, group: ClassicGroup, memberId: string, reason: string): void {
  removeMember(op, group, memberId)
  rebalance(op, group, `member ${memberId} ${reason}`)
}

export function removeMember(op: Operation, group: ClassicGroup, memberId: string): void {
  answerJoin(op, group, memberId, joinRefusal(ErrorCode.UNKNOWN_MEMBER_ID))
  answerSync(op, group, memberId, syncRefusal(ErrorCode.UNKNOWN_MEMBER_ID))
  op.deadlines.cancel(group, sessionOf(memberId))
  group.remove(memberId)
}

/** Starts a rebalance, or ends the join phase of the one under way if nobody is missing. */
export function rebalance(op: Operation, group: ClassicGroup, reason: string): void {
  if (group.state === 'PreparingRebalance') return maybeCompleteJoin(op, group)
  op.note(`Group ${group.groupId} rebalances after generation ${group.generationId}: ${reason}`)
  for (const memberId of group.parkedSyncs.keys()) {
    answerSync(op, group, memberId, syncRefusal(ErrorCode.REBALANCE_IN_PROGRESS))
    renewSession(op, group, group.members.get(memberId)!)
  }
  group.unsyncedMembers.clear()
  op.deadlines.cancel(group, SYNC_PHASE)

  const wasEmpty = group.isEmpty
  group.state = 'PreparingRebalance'
  const delayMs = op.settings.initialRebalanceDelayMs
  if (!wasEmpty) awaitJoins(op, group)
  else if (delayMs > 0)
    delayFirstGeneration(op, group, delayMs, rebalanceTimeoutMs(group) - delayMs)
  else op.after(PENDING_MEMBERS_GRACE_MS, group, JOIN_PHASE, (later) => completeJoin(later, group))
  maybeCompleteJoin(op, group)
}

export function maybeCompleteJoin(op: Operation, group: ClassicGroup): void {
  if (group.state !== 'PreparingRebalance' || group.initialDelay) return
  if (group.parkedJoins.size === group.members.size && group.pendingMembers.size === 0) {
    completeJoin(op, group)
  }
}

/** KIP-134: waits again as long as members keep coming, within the rebalance timeout. */
function delayFirstGeneration(
  op: Operation,
  group: ClassicGroup,
  delayMs: number,
  leftMs: number,
): void {
  const delay = (group.initialDelay = { hasNewMember: false })
  op.after(delayMs, group, JOIN_PHASE, (later) => {
    if (!delay.hasNewMember || leftMs <= 0) return completeJoin(later, group)
    const nextMs = Math.min(later.settings.initialRebalanceDelayMs, leftMs)
    delayFirstGeneration(later, group, nextMs, leftMs - nextMs)
  })
}

function awaitJoins(op: Operation, group: ClassicGroup, atLeastMs = 0): void {
  const timeoutMs = Math.max(rebalanceTimeoutMs(group), atLeastMs)
  op.after(timeoutMs, group, JOIN_PHASE, (later) => completeJoin(later, group))
}

/** So that a rebalance timeout of 0 does not make a group of absent members spin. */
const ABSENT_MEMBERS_RETRY_MS = 1000

function completeJoin(op: Operation, group: ClassicGroup): void {
  op.deadlines.cancel(group, JOIN_PHASE)
  group.initialDelay = undefined
  for (const { memberId, instanceId } of group.members.values()) {
    // A static member keeps its place until its session ends.
    if (group.parkedJoins.has(memberId) || instanceId !== null) continue
    op.note(`Group ${group.groupId} drops member ${memberId}, which did not rejoin in time`)
    removeMember(op, group, memberId)
  }
  if (group.members.size === 0) return becomeEmpty(op, group)

  const members = [...group.members.values()]
  if (group.leaderId === null || !group.parkedJoins.has(group.leaderId)) {
    const leader = members.find(({ memberId }) => group.parkedJoins.has(memberId))
    if (!leader) return awaitJoins(op, group, ABSENT_MEMBERS_RETRY_MS)
    group.leaderId = leader.memberId
  }
  group.generationId++
  group.protocolName = selectProtocol(members)
  group.state = 'CompletingRebalance'
  for (const member of members) {
    answerJoin(op, group, member.memberId, joinResponse(group, member.memberId))
    renewSession(op, group, member)
    group.unsyncedMembers.add(member.memberId)
  }
  op.after(rebalanceTimeoutMs(group), group, SYNC_PHASE, (later) => dropUnsynced(later, group))
}

function becomeEmpty(op: Operation, group: ClassicGroup): void {
  const next = { ...generationOf(group), generationId: group.generationId + 1, protocolName: null }
  const isStored = op.attempt(`store that group ${group.groupId} is empty`, () =>
    op.writeEach([generationRecord(next, [], op.now.wallMs)]),
  )
  // The members are gone all the same. After a restart they would be back until their sessions end.
  if (!isStored) group.state = 'Empty'
}

export function markSynced(op: Operation, group: ClassicGroup, memberId: string): void {
  group.unsyncedMembers.delete(memberId)
  if (group.unsyncedMembers.size === 0) op.deadlines.cancel(group, SYNC_PHASE)
}

function dropUnsynced(op: Operation, group: ClassicGroup): void {
  const count = group.unsyncedMembers.size
  if (count === 0) return
  for (const memberId of group.unsyncedMembers) removeMember(op, group, memberId)
  rebalance(op, group, `${count} of its members sent no SyncGroup within the rebalance timeout`)
}

function rebalanceTimeoutMs(group: ClassicGroup): number {
  let longestMs = 0
  for (const member of group.members.values()) {
    longestMs = Math.max(longestMs, member.rebalanceTimeoutMs)
  }
  return longestMs
}

/** Starts the deadlines of a group that has come from a record. */
export function resumeClassicGroup(op: Operation, group: ClassicGroup): void {
  for (const member of group.members.values()) renewSession(op, group, member)
  if (group.members.size > op.settings.classicMaxSize) {
    rebalance(op, group, 'it has more members than group.max.size allows')
  } else if (group.leaderId === null && !group.isEmpty) {
    rebalance(op, group, 'it has moved to the classic protocol')
  }
}
