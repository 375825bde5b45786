// The steps that a heartbeat of KIP-848 and a classic member's join have in common. They write
// records that build on each other, so they run inside `allOrNothing`.

import { isDeepStrictEqual } from 'node:util'
import { LimitError } from '../../coordinator/errors.js'
import { ErrorCode, invalidRequest } from '../../protocol/errors.js'
import { MAX_GROUP_PATTERNS } from '../limits.js'
import type { Operation } from '../operation.js'
import { checkMetadataGrowth } from '../refusals.js'
import type { ConsumerGroup } from './consumer-group.js'
import { JOIN_EPOCH } from './member-assignment.js'
import { reconcile, type Owned } from './reconcile.js'
import {
  assignmentRecord,
  memberRecord,
  memberTombstones,
  targetRecord,
  type MemberMetadata,
} from './records.js'
import { assignorName, updateGroupEpoch, updateTarget } from './target.js'
import type { TopicViewer } from './topic-viewers.js'

export const NEW_MEMBER: MemberMetadata = {
  instanceId: null,
  rackId: null,
  clientId: '',
  clientHost: '',
  subscribedTopicNames: [],
  subscribedTopicRegex: '',
  rebalanceTimeoutMs: -1,
  serverAssignor: null,
  classicMemberMetadata: null,
}

/** In the form that members' records have, in which equal sets are equal lists. */
export function topicNameList(names: readonly string[]): string[] {
  return [...new Set(names)].toSorted()
}

export function checkRoomForMember(
  op: Operation,
  group: ConsumerGroup,
  memberId: string,
  instanceId: string | null,
): void {
  const { consumerMaxSize } = op.settings
  if (group.members.size < consumerMaxSize || group.members.has(memberId)) return
  if (instanceId !== null && group.staticMembers.has(instanceId)) return
  throw new LimitError(
    ErrorCode.GROUP_MAX_SIZE_REACHED,
    `Group ${group.groupId} is full: group.consumer.max.size is ${consumerMaxSize}.`,
  )
}

/** A returning static member takes over what its last id had, with no change to the others. */
export function succeedStaticMember(
  op: Operation,
  group: ConsumerGroup,
  oldId: string,
  memberId: string,
): void {
  const { groupId } = group
  if (memberId !== oldId && group.members.has(memberId)) {
    throw invalidRequest(
      `Member ${memberId} is in group ${groupId} already, and cannot take the place of ${oldId}.`,
    )
  }
  const restarted = { memberEpoch: JOIN_EPOCH, previousMemberEpoch: JOIN_EPOCH }
  op.write([
    ...memberTombstones(groupId, oldId),
    memberRecord(groupId, memberId, group.members.get(oldId)!),
    targetRecord(groupId, memberId, group.targetOf(oldId)),
    assignmentRecord(groupId, memberId, { ...group.assignmentOf(oldId), ...restarted }),
  ])
}

/** Stores what is new about the member, and moves the group and the member on as far as they can. */
export function updateMember(
  op: Operation,
  group: ConsumerGroup,
  memberId: string,
  member: MemberMetadata,
  owned: Owned,
  viewer?: TopicViewer,
): void {
  const old = group.members.get(memberId)
  const assignor = assignorName(op, group)
  let hasResubscribed = false
  if (!isDeepStrictEqual(old, member)) {
    const bytesBefore = group.metadataBytes
    op.write([memberRecord(group.groupId, memberId, member)])
    checkMetadataGrowth(op, group.groupId, group.metadataBytes, group.metadataBytes - bytesBefore)
    checkPatternCount(group)
    const { subscribedTopicNames, subscribedTopicRegex } = old ?? NEW_MEMBER
    hasResubscribed =
      subscribedTopicRegex !== member.subscribedTopicRegex ||
      !isDeepStrictEqual(subscribedTopicNames, member.subscribedTopicNames)
  }
  if (viewer) group.subscriptions.restrict(memberId, viewer)
  updateGroupEpoch(op, group, hasResubscribed || assignor !== assignorName(op, group))
  updateTarget(op, group, memberId)
  reconcile(op, group, memberId, owned, hasResubscribed)
}

function checkPatternCount(group: ConsumerGroup): void {
  if (group.subscriptions.patternCount > MAX_GROUP_PATTERNS) {
    throw new LimitError(
      ErrorCode.INVALID_REGULAR_EXPRESSION,
      `Group ${group.groupId} has ${MAX_GROUP_PATTERNS} different regular expressions, the limit.`,
    )
  }
}
