// ConsumerGroupHeartbeat (KIP-848), by which a member joins, stays, confirms and leaves. A field that
// is null, or -1, has not changed. Version 1 added regular expressions.

import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type {
  ConsumerGroupHeartbeatRequest as Request,
  ConsumerGroupHeartbeatResponse as Response,
} from '../../protocol/generated/consumer-group-heartbeat.js'
import { makeWayFor } from '../departures.js'
import { checkRoomForGroup } from '../lifecycle.js'
import { dismissClassicGroup, upgradeRecords } from '../migration/upgrade.js'
import type { Operation } from '../operation.js'
import type { Call } from '../../coordinator/outcome.js'
import { checkMember, existingGroup, wrongGroupType } from '../refusals.js'
import { FIRST_EPOCH, type ConsumerGroup } from './consumer-group.js'
import { excuseMember, fenceMembers, resumeConsumerGroup, watchMember } from './fencing.js'
import { checkMemberEpoch, checkRequest } from './heartbeat-checks.js'
import {
  forEachPartition,
  hold,
  JOIN_EPOCH,
  listPartitions,
  NOTHING,
  samePartitions,
  STATIC_LEAVE_EPOCH,
} from './member-assignment.js'
import {
  checkRoomForMember,
  NEW_MEMBER,
  succeedStaticMember,
  topicNameList,
  updateMember,
} from './membership.js'
import { assignmentRecord, epochRecord, type MemberMetadata } from './records.js'
import { heartbeatIntervalMs } from './target.js'
import type { TopicViewer } from './topic-viewers.js'

const EMPTY_RESPONSE: Response = {
  throttleTimeMs: 0,
  errorCode: ErrorCode.NONE,
  errorMessage: null,
  memberId: null,
  memberEpoch: 0,
  heartbeatIntervalMs: 0,
  assignment: null,
}

export function heartbeatRefusal(errorCode: number, errorMessage: string | null = null): Response {
  return { ...EMPTY_RESPONSE, errorCode, errorMessage }
}

export function consumerGroupHeartbeat(
  op: Operation,
  request: Request,
  call: Call<Response>,
  viewer: TopicViewer | undefined,
): Response {
  checkRequest(request, call.version, op.settings)
  if (request.memberEpoch === JOIN_EPOCH) return join(op, request, call, viewer)
  const { groupId, memberId } = request
  const group = existingGroup(op, groupId)
  if (group.type !== 'consumer') throw wrongGroupType(groupId, 'consumer')
  checkMember(group, memberId, request.instanceId)
  return request.memberEpoch < 0
    ? leave(op, group, request)
    : stay(op, group, request, call, viewer)
}

function join(
  op: Operation,
  request: Request,
  call: Call<Response>,
  viewer: TopicViewer | undefined,
): Response {
  const { groupId, instanceId } = request
  const memberId = request.memberId || op.randomUuid()
  makeWayFor(op, groupId, memberId)
  const found = op.state.groups.get(groupId)
  checkRoomForGroup(op, groupId)
  const { group, oldId } = op.allOrNothing(() => {
    if (found?.type === 'classic') op.write(found.tombstones())
    if (found?.type === 'classic' && !found.isEmpty) op.write(upgradeRecords(op, found))
    else if (found?.type !== 'consumer') op.write([epochRecord(groupId, FIRST_EPOCH, 0)])
    const joined = op.state.consumerGroup(groupId)
    checkRoomForMember(op, joined, memberId, instanceId)
    const holder = instanceId === null ? undefined : joined.staticMembers.get(instanceId)
    if (holder !== undefined) {
      checkReleased(joined, holder, memberId)
      succeedStaticMember(op, joined, holder, memberId)
    }
    const member = withChanges(joined.members.get(memberId) ?? NEW_MEMBER, request, call)
    updateMember(op, joined, memberId, member, request.topicPartitions, viewer)
    return { group: joined, oldId: holder }
  })

  if (found?.type === 'classic') {
    dismissClassicGroup(op, found)
    resumeConsumerGroup(op, group)
  }
  excuseMember(op, group, oldId ?? memberId)
  watchMember(op, group, memberId)
  op.note(`Member ${memberId} joined group ${groupId}, which is in epoch ${group.groupEpoch}`)
  return responseFor(op, group, memberId, true)
}

/**
 * An instance id is free once its holder has left. A classic member cannot say that it has, and a
 * holder that joins again has been fenced or has missed the answer to its first heartbeat.
 */
function checkReleased(group: ConsumerGroup, holder: string, memberId: string): void {
  if (holder === memberId || group.usesClassicProtocol(holder)) return
  if (group.assignmentOf(holder).memberEpoch === STATIC_LEAVE_EPOCH) return
  throw new ApiError(
    ErrorCode.UNRELEASED_INSTANCE_ID,
    `The instance id ${group.members.get(holder)!.instanceId} belongs to member ${holder}, ` +
      'which has not left.',
  )
}

function stay(
  op: Operation,
  group: ConsumerGroup,
  request: Request,
  call: Call<Response>,
  viewer: TopicViewer | undefined,
): Response {
  const { memberId, topicPartitions } = request
  const before = group.assignmentOf(memberId)
  checkMemberEpoch(before, request)
  const member = withChanges(group.members.get(memberId)!, request, call)
  op.allOrNothing(() => updateMember(op, group, memberId, member, topicPartitions, viewer))

  const after = group.assignmentOf(memberId)
  if (after !== before) excuseMember(op, group, memberId)
  watchMember(op, group, memberId)
  // A client sends every field after a failed request, when it may have missed an assignment.
  const isFull =
    request.rebalanceTimeoutMs !== -1 &&
    topicPartitions !== null &&
    (request.subscribedTopicNames !== null || request.subscribedTopicRegex !== null)
  const isNews = !samePartitions(before.assigned, after.assigned)
  return responseFor(op, group, memberId, isFull || isNews)
}

function leave(op: Operation, group: ConsumerGroup, { memberId, memberEpoch }: Request): Response {
  if (memberEpoch === STATIC_LEAVE_EPOCH) {
    // Its successor starts at epoch 0, and may commit for these partitions at once.
    const current = group.assignmentOf(memberId)
    const assigned = new Map<string, Map<number, number>>()
    forEachPartition(current.assigned, (id, partition) => hold(assigned, id, partition, JOIN_EPOCH))
    const away = { ...current, memberEpoch, assigned, revoking: NOTHING }
    op.write([assignmentRecord(group.groupId, memberId, away)])
    excuseMember(op, group, memberId, ['revoke'])
  } else {
    fenceMembers(op, group, [memberId], 'left')
  }
  return { ...EMPTY_RESPONSE, memberId, memberEpoch }
}

function withChanges(
  member: MemberMetadata,
  request: Request,
  { clientId, clientHost }: Call<Response>,
): MemberMetadata {
  const { subscribedTopicNames: names, rebalanceTimeoutMs } = request
  return {
    instanceId: request.instanceId ?? member.instanceId,
    rackId: request.rackId ?? member.rackId,
    clientId,
    clientHost,
    subscribedTopicNames: names ? topicNameList(names) : member.subscribedTopicNames,
    subscribedTopicRegex: request.subscribedTopicRegex ?? member.subscribedTopicRegex,
    rebalanceTimeoutMs: rebalanceTimeoutMs === -1 ? member.rebalanceTimeoutMs : rebalanceTimeoutMs,
    serverAssignor: request.serverAssignor ?? member.serverAssignor,
    classicMemberMetadata: null,
  }
}

function responseFor(
  op: Operation,
  group: ConsumerGroup,
  memberId: string,
  withAssignment: boolean,
): Response {
  const { memberEpoch, assigned } = group.assignmentOf(memberId)
  return {
    ...EMPTY_RESPONSE,
    memberId,
    memberEpoch,
    heartbeatIntervalMs: heartbeatIntervalMs(op, group, memberId),
    assignment: withAssignment ? { topicPartitions: listPartitions(assigned) } : null,
  }
}
