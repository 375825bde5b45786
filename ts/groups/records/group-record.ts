// The records of __consumer_offsets, in Kafka's formats.

import type * as Formats from '../../protocol/generated/group-records.js'

export type * from '../../protocol/generated/group-records.js'

/** The key and the value of each type of record. */
export interface GroupRecordTypes {
  offsetCommit: [Formats.OffsetCommitKey, Formats.OffsetCommitValue]
  /** A classic group with all its members. */
  groupMetadata: [Formats.GroupMetadataKey, Formats.GroupMetadataValue]
  consumerGroupMetadata: [Formats.ConsumerGroupMetadataKey, Formats.ConsumerGroupMetadataValue]
  memberMetadata: [Formats.ConsumerGroupMemberMetadataKey, Formats.ConsumerGroupMemberMetadataValue]
  targetAssignmentMetadata: [
    Formats.ConsumerGroupTargetAssignmentMetadataKey,
    Formats.ConsumerGroupTargetAssignmentMetadataValue,
  ]
  targetAssignmentMember: [
    Formats.ConsumerGroupTargetAssignmentMemberKey,
    Formats.ConsumerGroupTargetAssignmentMemberValue,
  ]
  currentMemberAssignment: [
    Formats.ConsumerGroupCurrentMemberAssignmentKey,
    Formats.ConsumerGroupCurrentMemberAssignmentValue,
  ]
}

export type GroupRecordType = keyof GroupRecordTypes

/** `GroupRecord` is any record, and `GroupRecord<'offsetCommit'>` one of that type. */
export type GroupRecord<Type extends GroupRecordType = GroupRecordType> = {
  [Each in Type]: {
    readonly type: Each
    readonly key: GroupRecordTypes[Each][0]
    /** Null is the tombstone, which deletes the key. */
    readonly value: GroupRecordTypes[Each][1] | null
  }
}[Type]
