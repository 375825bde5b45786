import { asUnreadable, fromNewerRelease, UnreadableRecordError } from '../../coordinator/errors.js'
import * as Formats from '../../protocol/generated/group-records.js'
import { MalformedMessageError } from '../../protocol/reader.js'
import type { GroupRecord, GroupRecordType, GroupRecordTypes } from './group-record.js'
import { StoredReader } from '../../coordinator/stored-reader.js'
import { encodeToScratch, type Format } from '../../protocol/versioned.js'

export interface EncodedRecord {
  readonly key: Buffer
  readonly value: Buffer | null
}

interface RecordFormat<Key, Value> {
  readonly key: Format<Key> & { readonly recordType: number }
  readonly value: Format<Value>
  /** The version in which Kafka writes this value. Left out where there is only version 0. */
  readonly versionOf?: (value: Value) => number
}

const FORMATS: {
  readonly [Type in GroupRecordType]: RecordFormat<
    GroupRecordTypes[Type][0],
    GroupRecordTypes[Type][1]
  >
} = {
  offsetCommit: {
    key: Formats.OffsetCommitKeyFormat,
    value: Formats.OffsetCommitValueFormat,
    // Only version 1 can hold the retention time that old clients send with a commit.
    versionOf: ({ expireTimestamp }) => (expireTimestamp === -1 ? 4 : 1),
  },
  groupMetadata: {
    key: Formats.GroupMetadataKeyFormat,
    value: Formats.GroupMetadataValueFormat,
    versionOf: () => 3,
  },
  consumerGroupMetadata: {
    key: Formats.ConsumerGroupMetadataKeyFormat,
    value: Formats.ConsumerGroupMetadataValueFormat,
  },
  memberMetadata: {
    key: Formats.ConsumerGroupMemberMetadataKeyFormat,
    value: Formats.ConsumerGroupMemberMetadataValueFormat,
  },
  targetAssignmentMetadata: {
    key: Formats.ConsumerGroupTargetAssignmentMetadataKeyFormat,
    value: Formats.ConsumerGroupTargetAssignmentMetadataValueFormat,
  },
  targetAssignmentMember: {
    key: Formats.ConsumerGroupTargetAssignmentMemberKeyFormat,
    value: Formats.ConsumerGroupTargetAssignmentMemberValueFormat,
  },
  currentMemberAssignment: {
    key: Formats.ConsumerGroupCurrentMemberAssignmentKeyFormat,
    value: Formats.ConsumerGroupCurrentMemberAssignmentValueFormat,
  },
}

const isType = (name: string): name is GroupRecordType => name in FORMATS
const TYPES_BY_NUMBER = new Map(
  Object.keys(FORMATS)
    .filter(isType)
    .map((type) => [FORMATS[type].key.recordType, type]),
)

export function encodeRecord(record: GroupRecord): EncodedRecord {
  const key = Buffer.from(keyBytes(record))
  const value = valueBytes(record)
  return { key, value: value && Buffer.from(value) }
}

function keyBytes<Type extends GroupRecordType>({ type, key }: GroupRecord<Type>): Buffer {
  const format = FORMATS[type].key
  return encodeToScratch(format.recordType, format, 0, key)
}

function valueBytes<Type extends GroupRecordType>({
  type,
  value,
}: GroupRecord<Type>): Buffer | null {
  if (value === null) return null
  const format = FORMATS[type]
  const version = format.versionOf?.(value) ?? 0
  return encodeToScratch(version, format.value, version, value)
}

/** Throws UnreadableRecordError. The result shares no memory with the input. */
export function decodeRecord(key: Buffer | null, value: Buffer | null): GroupRecord {
  if (key === null) throw new UnreadableRecordError('a record has no key')
  try {
    const keyReader = new StoredReader(key)
    const number = keyReader.int16()
    const type = TYPES_BY_NUMBER.get(number)
    if (type === undefined) throw fromNewerRelease(`a record has the unknown type ${number}`)
    return decodeAs(type, keyReader, value)
  } catch (cause) {
    throw asUnreadable(cause)
  }
}

function decodeAs<Type extends GroupRecordType>(
  type: Type,
  keyReader: StoredReader,
  value: Buffer | null,
): GroupRecord<Type> {
  const format = FORMATS[type]
  const key = format.key.decode(keyReader, 0)
  if (value === null) return { type, key, value }
  const reader = new StoredReader(value)
  const version = reader.int16()
  if (version < 0) throw new MalformedMessageError(`its version is ${version}`)
  if (version > format.value.maxVersion) {
    throw fromNewerRelease(
      `a record of type ${type} has version ${version}, and this release reads up to ${format.value.maxVersion}`,
    )
  }
  return { type, key, value: format.value.decode(reader, version) }
}
