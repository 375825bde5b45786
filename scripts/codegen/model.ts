// What the three emitters (types, decoders, encoders) need to know about one message.

import { covers, elementType, intersect, isEmpty, parseVersions } from './description.js'
import type { Field, Message, Range, Versioned } from './description.js'

interface Primitive {
  readonly typeScript: string
  readonly zero: string
  /** Its method on Reader and on Writer. */
  readonly method: string
  /** It starts with a length, whose form depends on whether the version is flexible. */
  readonly hasLength?: true
}

const integer = (method: string): Primitive => ({ typeScript: 'number', zero: '0', method })

export const PRIMITIVES: Readonly<Record<string, Primitive>> = {
  bool: { typeScript: 'boolean', zero: 'false', method: 'bool' },
  int8: integer('int8'),
  int16: integer('int16'),
  uint16: integer('uint16'),
  int32: integer('int32'),
  int64: integer('int64'),
  float64: { typeScript: 'number', zero: '0', method: 'float64' },
  producerId: { typeScript: 'bigint', zero: '0n', method: 'bigInt64' },
  uuid: { typeScript: 'string', zero: 'ZERO_UUID', method: 'uuid' },
  string: { typeScript: 'string', zero: "''", method: 'string', hasLength: true },
  bytes: { typeScript: 'Buffer', zero: 'Buffer.alloc(0)', method: 'bytes', hasLength: true },
  records: { typeScript: 'Records', zero: 'null', method: 'records', hasLength: true },
}

export interface FieldModel {
  readonly name: string
  readonly type: string
  /** The served versions that have the field. */
  readonly versions: Range
  readonly nullable: Range
  readonly tag: number | undefined
  readonly default: string | undefined
}

export interface StructModel {
  readonly name: string
  readonly fields: readonly FieldModel[]
}

export class MessageModel {
  readonly versions: Range
  readonly structs: readonly StructModel[]
  /** Source text that says whether `version` is flexible. */
  readonly isFlexible: string

  /** `neighbours` are the other messages of its file. */
  constructor(
    readonly kind: 'request' | 'response' | 'format',
    { minVersion, maxVersion, firstFlexibleVersion }: Versioned,
    message: Message,
    neighbours: readonly Message[],
  ) {
    this.versions = { min: minVersion, max: maxVersion }
    const flexible = { min: firstFlexibleVersion ?? Infinity, max: Infinity }
    this.isFlexible = versionTest(flexible, this.versions)

    // A struct name that a neighbour uses too gets its message's name.
    const rename = (type: string): string =>
      neighbours.some((other) => type in other) ? rootName(message) + type : type
    const modelField = (name: string, field: Field): FieldModel => {
      const versions = intersect(parseVersions(field.versions ?? '0+'), this.versions)
      return {
        name,
        type: field.type.replace(/\w+/, rename),
        versions,
        nullable: intersect(parseVersions(field.nullable), versions),
        tag: field.tag,
        default: field.default,
      }
    }
    this.structs = Object.entries(message).map(([name, fields]) => ({
      name: rename(name),
      fields: Object.entries(fields).map((entry) => modelField(...entry)),
    }))
  }

  get name(): string {
    return this.structs[0]!.name
  }

  struct(name: string): StructModel {
    const struct = this.structs.find((candidate) => candidate.name === name)
    if (!struct) throw new Error(`${this.name} uses the unknown type ${name}`)
    return struct
  }

  /** Source text for the value of a field that was not sent. */
  defaultOf(field: FieldModel): string {
    if (field.default === 'null') return 'null'
    if (elementType(field.type)) return '[]'
    const primitive = PRIMITIVES[field.type]
    if (!primitive) {
      const { fields } = this.struct(field.type)
      return `{ ${fields.map((inner) => `${inner.name}: ${this.defaultOf(inner)}`).join(', ')} }`
    }
    if (field.default === undefined) return primitive.zero
    if (primitive.typeScript === 'string') return JSON.stringify(field.default)
    return primitive.typeScript === 'bigint' ? `${field.default}n` : field.default
  }
}

function rootName(message: Message): string {
  return Object.keys(message)[0]!
}

/** Source text that says whether `version`, known to lie in `known`, lies in `range`. */
export function versionTest(range: Range, known: Range): string {
  if (isEmpty(intersect(range, known))) return 'false'
  if (covers(range, known)) return 'true'
  const tests = []
  if (range.min > known.min) tests.push(`version >= ${range.min}`)
  if (range.max < known.max) tests.push(`version <= ${range.max}`)
  return tests.join(' && ')
}

function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`)
}

export function block(head: string, body: readonly string[]): string[] {
  return [`${head} {`, ...indent(body), '}']
}

/** Statements that run if `test` holds. A constant test is decided here. */
export function when(test: string, body: readonly string[]): string[] {
  if (test === 'true') return [...body]
  return test === 'false' ? [] : block(`if (${test})`, body)
}

/** An expression that picks by `test`. A constant test is decided here. */
export function choose(test: string, ifTrue: string, ifFalse: string): string {
  if (test === 'true') return ifTrue
  return test === 'false' ? ifFalse : `(${test} ? ${ifTrue} : ${ifFalse})`
}
