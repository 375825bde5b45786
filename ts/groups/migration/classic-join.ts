// JoinGroup to a consumer group. It is answered at once: the member's epoch is its generation, and
// the coordinator assigns, so no member is the leader.

import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { JoinGroupRequest, JoinGroupResponse } from '../../protocol/generated/join-group.js'
import { joinRefusal } from '../classic/responses.js'
import type { ConsumerGroup } from '../consumer/consumer-group.js'
import { awaitMember, excuseMember, watchMember } from '../consumer/fencing.js'
import {
  checkRoomForMember,
  NEW_MEMBER,
  succeedStaticMember,
  topicNameList,
  updateMember,
} from '../consumer/membership.js'
import type { Operation } from '../operation.js'
import type { Call } from '../../coordinator/outcome.js'
import { decodeSubscription } from '../../protocol/consumer-protocol.js'
import { checkMember } from '../refusals.js'
import { downgrade, mayDowngrade } from './downgrade.js'
import { byTopicId } from './embedded.js'

export function joinConsumerGroup(
  op: Operation,
  group: ConsumerGroup,
  request: JoinGroupRequest,
  call: Call<JoinGroupResponse>,
): JoinGroupResponse {
  const { groupInstanceId: instanceId, protocolType, protocols } = request
  const isNew = request.memberId === ''
  const memberId = isNew ? op.randomUuid() : request.memberId
  if (op.settings.migrationPolicy === 'disabled') throw inconsistentProtocol()
  checkRoomForMember(op, group, memberId, instanceId)
  const isSupported = group.classicSupport.firstCommon(protocols) !== undefined
  if (protocolType !== group.protocolType || !isSupported) throw inconsistentProtocol()
  if (isNew && instanceId === null && call.version >= 4) {
    return joinRefusal(ErrorCode.MEMBER_ID_REQUIRED, memberId)
  }
  if (!isNew && instanceId !== null) checkMember(group, memberId, instanceId)

  const oldId = isNew && instanceId !== null ? group.staticMembers.get(instanceId) : undefined
  const changesProtocol = oldId !== undefined && !group.usesClassicProtocol(oldId)
  op.allOrNothing(() => {
    if (oldId !== undefined) succeedStaticMember(op, group, oldId, memberId)
    subscribe(op, group, memberId, request, call)
  })
  const generationId = group.assignmentOf(memberId).memberEpoch

  excuseMember(op, group, oldId ?? memberId)
  watchMember(op, group, memberId)
  awaitMember(op, group, memberId, 'sync')
  const isClassicNow = changesProtocol && mayDowngrade(op, group, []) && downgrade(op, group, [])
  const classic = isClassicNow ? op.state.classicGroup(group.groupId) : undefined
  const protocolName = classic?.protocolName ?? protocols[0]!.name
  return { ...joinRefusal(ErrorCode.NONE, memberId), generationId, protocolType, protocolName }
}

function subscribe(
  op: Operation,
  group: ConsumerGroup,
  memberId: string,
  { groupInstanceId, protocols, rebalanceTimeoutMs, sessionTimeoutMs }: JoinGroupRequest,
  { clientId, clientHost }: Call<JoinGroupResponse>,
): void {
  const subscription = decodeSubscription(protocols[0]!.metadata)
  if (!subscription) throw inconsistentProtocol()
  const old = group.members.get(memberId) ?? NEW_MEMBER
  const member = {
    instanceId: groupInstanceId ?? old.instanceId,
    rackId: subscription.rackId || old.rackId,
    clientId,
    clientHost,
    subscribedTopicNames: topicNameList(subscription.topics),
    subscribedTopicRegex: '',
    rebalanceTimeoutMs,
    serverAssignor: old.serverAssignor,
    classicMemberMetadata: { sessionTimeoutMs, supportedProtocols: protocols },
  }
  updateMember(op, group, memberId, member, byTopicId(op.image, subscription.ownedPartitions))
}

function inconsistentProtocol(): ApiError {
  return new ApiError(ErrorCode.INCONSISTENT_GROUP_PROTOCOL)
}
