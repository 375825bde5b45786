// ListGroups, DescribeGroups and ConsumerGroupDescribe.

import { OPERATIONS_OMITTED } from '../protocol/acl.js'
import type { AwaitedMembersResponse } from '../protocol/console-apis.js'
import { ErrorCode, type ApiError } from '../protocol/errors.js'
import type * as Consumer from '../protocol/generated/consumer-group-describe.js'
import type * as Classic from '../protocol/generated/describe-groups.js'
import type { ListedGroup, ListGroupsRequest } from '../protocol/generated/list-groups.js'
import { NO_BYTES } from './classic/classic-group.js'
import { metadataFor } from './classic/protocols.js'
import type { ConsumerGroup } from './consumer/consumer-group.js'
import { forEachPartition } from './consumer/member-assignment.js'
import { assignorName } from './consumer/target.js'
import type { Operation } from './operation.js'
import { checkGroupId, existingGroup, messageOf, wrongGroupType } from './refusals.js'

const MemberType = { CLASSIC: 0, CONSUMER: 1 }
const NAMED_MEMBERS_MAX = 20

export function listGroups(op: Operation, request: ListGroupsRequest): ListedGroup[] {
  const states = new Set(request.statesFilter.map((state) => state.trim().toLowerCase()))
  const types = new Set(request.typesFilter.map((type) => type.toLowerCase()))
  const listed: ListedGroup[] = []
  for (const { groupId, protocolType, state, type } of op.state.groups.values()) {
    if (states.size > 0 && !states.has(state.toLowerCase())) continue
    if (types.size > 0 && !types.has(type)) continue
    listed.push({ groupId, protocolType, groupState: state, groupType: type })
  }
  return listed
}

export function describeClassicGroup(op: Operation, groupId: string): Classic.DescribedGroup {
  const group = existingGroup(op, groupId)
  if (group.type !== 'classic') throw wrongGroupType(groupId, 'classic')
  // During a rebalance the protocol is undecided, and with it each member's metadata.
  const isStable = group.state === 'Stable'
  return {
    ...deadGroup(groupId),
    groupState: group.state,
    protocolType: group.protocolType,
    protocolData: isStable ? (group.protocolName ?? '') : '',
    members: Array.from(group.members.values(), (member) => ({
      memberId: member.memberId,
      groupInstanceId: member.instanceId,
      clientId: member.clientId,
      clientHost: member.clientHost,
      memberMetadata: isStable ? metadataFor(member.protocols, group.protocolName) : NO_BYTES,
      memberAssignment: member.assignment,
    })),
  }
}

/** Those whose JoinGroup a classic rebalance lacks, or else the leader, whose SyncGroup it lacks. */
export function awaitedMembers(op: Operation, groupId: string): AwaitedMembersResponse {
  const group = existingGroup(op, groupId)
  if (group.type !== 'classic') throw wrongGroupType(groupId, 'classic')
  const isJoining = group.state === 'PreparingRebalance'
  const awaited = [...group.members.keys()].filter((memberId) =>
    isJoining
      ? !group.parkedJoins.has(memberId)
      : group.state === 'CompletingRebalance' && memberId === group.leaderId,
  )
  return {
    errorCode: ErrorCode.NONE,
    memberIds: awaited.slice(0, NAMED_MEMBERS_MAX),
    count: awaited.length + (isJoining ? group.pendingMembers.size : 0),
  }
}

/** Before version 6 (KIP-1043), the state alone says that there is no such group. */
export function undescribedClassicGroup(
  groupId: string,
  error: ApiError,
  version: number,
): Classic.DescribedGroup {
  if (version < 6) return deadGroup(groupId)
  return { ...deadGroup(groupId), errorCode: error.code, errorMessage: messageOf(error) }
}

function deadGroup(groupId: string): Classic.DescribedGroup {
  return {
    errorCode: ErrorCode.NONE,
    errorMessage: null,
    groupId,
    groupState: 'Dead',
    protocolType: '',
    protocolData: '',
    members: [],
    authorizedOperations: OPERATIONS_OMITTED,
  }
}

export function describeConsumerGroup(op: Operation, groupId: string): Consumer.DescribedGroup {
  checkGroupId(groupId)
  const group = existingGroup(op, groupId)
  if (group.type !== 'consumer') throw wrongGroupType(groupId, 'consumer')
  return {
    errorCode: ErrorCode.NONE,
    errorMessage: null,
    groupId,
    groupState: group.state,
    groupEpoch: group.groupEpoch,
    assignmentEpoch: group.assignmentEpoch,
    assignorName: assignorName(op, group),
    members: Array.from(group.members.keys(), (memberId) => describeMember(op, group, memberId)),
    authorizedOperations: OPERATIONS_OMITTED,
  }
}

export function undescribedConsumerGroup(
  groupId: string,
  errorCode: number,
  errorMessage: string | null = null,
): Consumer.DescribedGroup {
  return {
    errorCode,
    errorMessage,
    groupId,
    groupState: '',
    groupEpoch: 0,
    assignmentEpoch: 0,
    assignorName: '',
    members: [],
    authorizedOperations: OPERATIONS_OMITTED,
  }
}

function describeMember(op: Operation, group: ConsumerGroup, memberId: string): Consumer.Member {
  const member = group.members.get(memberId)!
  const { memberEpoch, assigned, revoking } = group.assignmentOf(memberId)
  return {
    memberId,
    instanceId: member.instanceId,
    rackId: member.rackId,
    memberEpoch,
    clientId: member.clientId,
    clientHost: member.clientHost,
    subscribedTopicNames: member.subscribedTopicNames,
    subscribedTopicRegex: member.subscribedTopicRegex,
    assignment: withTopicNames(op, [assigned, revoking]),
    targetAssignment: withTopicNames(op, [group.targetOf(memberId)]),
    memberType: member.classicMemberMetadata ? MemberType.CLASSIC : MemberType.CONSUMER,
  }
}

/** Leaves out topics that have been deleted. */
function withTopicNames(
  op: Operation,
  parts: readonly Parameters<typeof forEachPartition>[0][],
): Consumer.Assignment {
  const byTopic = new Map<string, number[]>()
  for (const part of parts) {
    forEachPartition(part, (topicId, partition) => {
      const partitions = byTopic.get(topicId)
      if (partitions) partitions.push(partition)
      else byTopic.set(topicId, [partition])
    })
  }
  const topicPartitions = [...byTopic].flatMap(([topicId, partitions]) => {
    const topicName = op.image.topicById(topicId)?.name
    if (topicName === undefined) return []
    return [{ topicId, topicName, partitions: partitions.toSorted((a, b) => a - b) }]
  })
  return { topicPartitions }
}
