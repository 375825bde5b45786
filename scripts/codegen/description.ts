// The shape of kafka-protocol.json, which extract-protocol.ts writes and generate-codecs.ts reads.

export const DESCRIPTION_PATH = 'scripts/codegen/kafka-protocol.json'

/** The data formats that are described, by the generated file that holds their codecs. */
export const FORMAT_FILES: Readonly<Record<string, readonly string[]>> = {
  'consumer-protocol.ts': ['ConsumerProtocolSubscription', 'ConsumerProtocolAssignment'],
  'group-records.ts': [
    'OffsetCommit',
    'GroupMetadata',
    'ConsumerGroupMetadata',
    'ConsumerGroupMemberMetadata',
    'ConsumerGroupTargetAssignmentMetadata',
    'ConsumerGroupTargetAssignmentMember',
    'ConsumerGroupCurrentMemberAssignment',
  ].flatMap((record) => [`${record}Key`, `${record}Value`]),
  'transaction-records.ts': ['TransactionLogKey', 'TransactionLogValue'],
}

/** Kafka's notation: `3`, `3-7` or `3+`. */
export type Versions = string

export interface Field {
  /** A primitive type, `producerId` (an int64) or a struct's name; after `[]`, an array of it. */
  readonly type: string
  /** Left out when every version has the field. */
  readonly versions?: Versions
  readonly nullable?: Versions
  readonly tag?: number
  /** Left out when it is the type's zero or empty value. */
  readonly default?: string
}

/** Fields by name, in their order on the wire. */
export type Struct = Readonly<Record<string, Field>>

/** Structs by name. The message itself is the first. */
export type Message = Readonly<Record<string, Struct>>

export interface Versioned {
  readonly minVersion: number
  readonly maxVersion: number
  /** Left out when no version is flexible. */
  readonly firstFlexibleVersion?: number
}

export interface ApiDescription extends Versioned {
  readonly key: number
  readonly request: Message
  readonly response: Message
}

/** A message that is stored, or carried in a bytes field of another. */
export interface FormatDescription extends Versioned {
  /** For a coordinator record's key or value: the number that starts the key. */
  readonly recordType?: number
  readonly message: Message
}

export interface Description {
  readonly errors: Readonly<Record<string, number>>
  readonly apis: Readonly<Record<string, ApiDescription>>
  readonly formats: Readonly<Record<string, FormatDescription>>
}

/** Both ends are included. It is empty when `min` exceeds `max`. */
export interface Range {
  readonly min: number
  readonly max: number
}

export function parseVersions(versions: Versions | undefined): Range {
  if (versions === undefined || versions === 'none') return { min: Infinity, max: -1 }
  const match = /^(\d+)(?:-(\d+)|(\+))?$/.exec(versions)
  if (!match) throw new Error(`${versions} is not a range of versions`)
  return { min: Number(match[1]), max: match[3] ? Infinity : Number(match[2] ?? match[1]) }
}

export function intersect(a: Range, b: Range): Range {
  return { min: Math.max(a.min, b.min), max: Math.min(a.max, b.max) }
}

export function isEmpty(range: Range): boolean {
  return range.min > range.max
}

export function covers(outer: Range, inner: Range): boolean {
  return outer.min <= inner.min && outer.max >= inner.max
}

/** The type of an array's elements, or undefined for a type that is no array. */
export function elementType(type: string): string | undefined {
  return type.startsWith('[]') ? type.slice(2) : undefined
}
