// A classic group with members becomes a consumer group when a member of KIP-848 joins it.

import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { ClassicGroup, ClassicMember } from '../classic/classic-group.js'
import { metadataFor } from '../classic/protocols.js'
import { answerJoin, answerSync, joinRefusal, syncRefusal } from '../classic/responses.js'
import { FIRST_EPOCH } from '../consumer/consumer-group.js'
import { hold, MemberState, type Holdings } from '../consumer/member-assignment.js'
import { NEW_MEMBER, topicNameList } from '../consumer/membership.js'
import * as records from '../consumer/records.js'
import { Subscriptions } from '../consumer/subscriptions.js'
import { forgetGroup } from '../lifecycle.js'
import type { Operation } from '../operation.js'
import {
  CONSUMER_PROTOCOL_TYPE,
  decodeAssignment,
  decodeSubscription,
} from '../../protocol/consumer-protocol.js'
import type { GroupRecord, TopicPartition } from '../records/group-record.js'
import { byTopicId } from './embedded.js'

interface Convert {
  readonly memberId: string
  readonly metadata: records.MemberMetadata
  readonly assigned: readonly TopicPartition[]
  readonly owned: readonly TopicPartition[]
}

/** The consumer group in which the members hold what they hold now. Throws ApiError. */
export function upgradeRecords(op: Operation, group: ClassicGroup): GroupRecord[] {
  checkUpgrade(op, group)
  const { groupId } = group
  const epoch = Math.max(group.generationId, FIRST_EPOCH)
  const members = Array.from(group.members.values(), (member) => convert(op, group, member))
  const subscriptions = new Subscriptions()
  for (const { memberId, metadata } of members) subscriptions.replace(memberId, undefined, metadata)

  const taken = new Map<string, Map<number, number>>()
  const take = (list: readonly TopicPartition[]): Holdings => {
    const holdings = new Map<string, Map<number, number>>()
    for (const { topicId, partitions } of list) {
      for (const partition of partitions) {
        if (taken.get(topicId)?.has(partition)) continue
        hold(taken, topicId, partition, epoch)
        hold(holdings, topicId, partition, epoch)
      }
    }
    return holdings
  }
  const assignments = members.map((member) => take(member.assigned))
  // A static member's successor changes nothing, so it alone would not raise the epoch. An assignment
  // that was about to change is stored as made for no topics, which does.
  const { hash, partitionCounts } = subscriptions.topics(op.image)
  const isSettled =
    group.state === 'Stable' &&
    [...partitionCounts].every(([topicId, count]) => taken.get(topicId)?.size === count)
  return [
    records.epochRecord(groupId, epoch, isSettled ? hash : 0),
    records.targetEpochRecord(groupId, epoch, 0),
    ...members.flatMap(({ memberId, metadata, owned }, i) => {
      const assigned = assignments[i]!
      // Between the two rounds of a cooperative rebalance, a member owns what nobody is assigned.
      const revoking = take(owned)
      const state = revoking.size > 0 ? MemberState.UNREVOKED_PARTITIONS : MemberState.STABLE
      const epochs = { memberEpoch: epoch, previousMemberEpoch: epoch }
      return [
        records.memberRecord(groupId, memberId, metadata),
        records.targetRecord(groupId, memberId, assigned),
        records.assignmentRecord(groupId, memberId, { ...epochs, state, assigned, revoking }),
      ]
    }),
  ]
}

/** Once the consumer group has taken its place: whoever waited for the classic group joins again. */
export function dismissClassicGroup(op: Operation, group: ClassicGroup): void {
  for (const memberId of group.members.keys()) {
    answerJoin(op, group, memberId, joinRefusal(ErrorCode.REBALANCE_IN_PROGRESS, memberId))
    answerSync(op, group, memberId, syncRefusal(ErrorCode.REBALANCE_IN_PROGRESS))
  }
  forgetGroup(op, group)
  if (!group.isEmpty) op.note(`Group ${group.groupId} moves to the consumer protocol`)
}

function checkUpgrade(op: Operation, group: ClassicGroup): void {
  const { migrationPolicy, consumerMaxSize } = op.settings
  if (migrationPolicy !== 'bidirectional' && migrationPolicy !== 'upgrade') {
    throw refusal(group, `group.consumer.migration.policy is ${migrationPolicy}`)
  }
  if (group.protocolType !== CONSUMER_PROTOCOL_TYPE) {
    throw refusal(group, `its protocol type is ${group.protocolType}`)
  }
  if (group.members.size > consumerMaxSize) {
    throw refusal(group, `it has more members than group.consumer.max.size, ${consumerMaxSize}`)
  }
}

function convert(op: Operation, group: ClassicGroup, member: ClassicMember): Convert {
  const { memberId, instanceId, clientId, clientHost, protocols } = member
  const subscription = decodeSubscription(metadataFor(protocols, group.protocolName))
  const assignment =
    member.assignment.length === 0
      ? { assignedPartitions: [], userData: null }
      : decodeAssignment(member.assignment)
  if (!subscription || !assignment) {
    throw refusal(group, `the subscription or assignment of member ${memberId} is malformed`)
  }
  if (assignment.userData?.length) {
    throw refusal(group, 'its assignor sends user data, which would be lost')
  }
  return {
    memberId,
    assigned: byTopicId(op.image, assignment.assignedPartitions),
    owned: byTopicId(op.image, subscription.ownedPartitions),
    metadata: {
      ...NEW_MEMBER,
      instanceId,
      rackId: subscription.rackId || null,
      clientId,
      clientHost,
      subscribedTopicNames: topicNameList(subscription.topics),
      rebalanceTimeoutMs: member.rebalanceTimeoutMs,
      classicMemberMetadata: {
        sessionTimeoutMs: member.sessionTimeoutMs,
        supportedProtocols: [...protocols],
      },
    },
  }
}

function refusal({ groupId }: ClassicGroup, reason: string): ApiError {
  return new ApiError(
    ErrorCode.GROUP_ID_NOT_FOUND,
    `The classic group ${groupId} cannot become a consumer group: ${reason}.`,
  )
}
