// What ConsumerGroupHeartbeat refuses.

import { ApiError, ErrorCode, invalidRequest } from '../../protocol/errors.js'
import type { ConsumerGroupHeartbeatRequest } from '../../protocol/generated/consumer-group-heartbeat.js'
import type { GroupSettings } from '../group-settings.js'
import {
  JOIN_EPOCH,
  LEAVE_EPOCH,
  STATIC_LEAVE_EPOCH,
  type MemberAssignment,
} from './member-assignment.js'
import { ownsOnly } from './reconcile.js'

export function checkRequest(
  request: ConsumerGroupHeartbeatRequest,
  version: number,
  { consumerAssignors }: GroupSettings,
): void {
  const flaw = flawOf(request, version)
  if (flaw) throw invalidRequest(flaw)
  const { serverAssignor } = request
  if (serverAssignor !== null && !consumerAssignors.includes(serverAssignor)) {
    throw new ApiError(
      ErrorCode.UNSUPPORTED_ASSIGNOR,
      `There is no assignor ${serverAssignor}. The broker has: ${consumerAssignors.join(', ')}.`,
    )
  }
}

const isBlank = (text: string | null): boolean => text?.trim() === ''

function flawOf(request: ConsumerGroupHeartbeatRequest, version: number): string | undefined {
  const { memberEpoch } = request
  // KIP-1082: from version 1, a client makes up its own member id.
  const needsId = version >= 1 || memberEpoch > JOIN_EPOCH || memberEpoch === LEAVE_EPOCH
  if (needsId && isBlank(request.memberId)) return 'MemberId is empty.'
  if (isBlank(request.groupId)) return 'GroupId is empty.'
  if (isBlank(request.instanceId)) return 'InstanceId is empty.'
  if (isBlank(request.rackId)) return 'RackId is empty.'
  if (memberEpoch < STATIC_LEAVE_EPOCH) return `MemberEpoch ${memberEpoch} has no meaning.`
  if (memberEpoch === STATIC_LEAVE_EPOCH && request.instanceId === null) {
    return 'Only a member with an InstanceId can leave with MemberEpoch -2.'
  }
  if (memberEpoch !== JOIN_EPOCH) return undefined
  if (request.rebalanceTimeoutMs === -1) return 'A member that joins must give RebalanceTimeoutMs.'
  if (request.topicPartitions?.length !== 0) {
    return 'A member that joins must give an empty list of TopicPartitions.'
  }
  if (request.subscribedTopicNames === null && request.subscribedTopicRegex === null) {
    return 'A member that joins must give SubscribedTopicNames or SubscribedTopicRegex.'
  }
  return undefined
}

export function checkMemberEpoch(
  { memberEpoch, previousMemberEpoch, assigned }: MemberAssignment,
  request: ConsumerGroupHeartbeatRequest,
): void {
  if (request.memberEpoch === memberEpoch) return
  // The member has missed one answer, and owns nothing that it should not.
  const isBehind = request.memberEpoch === previousMemberEpoch && previousMemberEpoch < memberEpoch
  if (isBehind && ownsOnly(request.topicPartitions, assigned)) return
  throw new ApiError(
    ErrorCode.FENCED_MEMBER_EPOCH,
    `Member ${request.memberId} sent the epoch ${request.memberEpoch}, but is in ${memberEpoch}. ` +
      'It must give up all its partitions and join again.',
  )
}
