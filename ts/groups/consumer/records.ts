// The records of a consumer group. A null value makes the tombstone.

import type { Assignment } from '../assignors/index.js'
import type { ConsumerGroupMemberMetadataValue, GroupRecord } from '../records/group-record.js'
import {
  assignmentValue,
  listPartitions,
  type Holdings,
  type MemberAssignment,
} from './member-assignment.js'

export type MemberMetadata = Readonly<ConsumerGroupMemberMetadataValue>

export function epochRecord(groupId: string, epoch: number, metadataHash: number): GroupRecord {
  return { type: 'consumerGroupMetadata', key: { groupId }, value: { epoch, metadataHash } }
}

export function targetEpochRecord(groupId: string, epoch: number, wallMs: number): GroupRecord {
  return {
    type: 'targetAssignmentMetadata',
    key: { groupId },
    value: { assignmentEpoch: epoch, assignmentTimestamp: wallMs },
  }
}

export function memberRecord(
  groupId: string,
  memberId: string,
  value: MemberMetadata | null,
): GroupRecord {
  return { type: 'memberMetadata', key: { groupId, memberId }, value }
}

export function targetRecord(
  groupId: string,
  memberId: string,
  target: Assignment | Holdings | null,
): GroupRecord {
  return {
    type: 'targetAssignmentMember',
    key: { groupId, memberId },
    value: target && { topicPartitions: listPartitions(target) },
  }
}

export function assignmentRecord(
  groupId: string,
  memberId: string,
  assignment: MemberAssignment | null,
): GroupRecord {
  return {
    type: 'currentMemberAssignment',
    key: { groupId, memberId },
    value: assignment && assignmentValue(assignment),
  }
}

export function memberTombstones(groupId: string, memberId: string): GroupRecord[] {
  return [
    assignmentRecord(groupId, memberId, null),
    targetRecord(groupId, memberId, null),
    memberRecord(groupId, memberId, null),
  ]
}
