// One function a struct. A request may leave out any field, and a response its tagged fields.

import { elementType, isEmpty } from './description.js'
import { block, PRIMITIVES, versionTest, when } from './model.js'
import type { FieldModel, MessageModel, StructModel } from './model.js'

export function emitEncoders(message: MessageModel): string[] {
  return message.structs.flatMap((struct) => structEncoder(message, struct))
}

function structEncoder(message: MessageModel, struct: StructModel): string[] {
  const type = message.kind === 'request' ? `DeepPartial<${struct.name}>` : struct.name
  const untagged = struct.fields.filter((field) => field.tag === undefined)
  return block(
    `function encode${struct.name}(writer: Writer, version: number, value: ${type}): void`,
    [
      `const flexible = ${message.isFlexible}`,
      ...untagged.flatMap((field) =>
        when(versionTest(field.versions, message.versions), [
          `const $${field.name} = ${fieldValue(message, field)}`,
          ...writeField(struct, field),
        ]),
      ),
      ...when('flexible', writeTaggedFields(message, struct)),
    ],
  )
}

function fieldValue(message: MessageModel, field: FieldModel): string {
  const value = `value.${field.name}`
  if (message.kind !== 'request') return value
  return `${value} === undefined ? ${message.defaultOf(field)} : ${value}`
}

/** As in Kafka, a tagged field is sent only when it differs from its default. */
function writeTaggedFields(message: MessageModel, struct: StructModel): string[] {
  const tagged = struct.fields
    .filter((field) => field.tag !== undefined)
    .toSorted((a, b) => a.tag! - b.tag!)
  if (tagged.length === 0) return ['writer.int8(0)']
  const isSent = (field: FieldModel): string => `sendsTag${field.tag}`
  return [
    ...tagged.flatMap((field) => {
      const tests = [
        versionTest(field.versions, message.versions),
        differsFromDefault(message, field, `$${field.name}`),
      ]
      return [
        `const $${field.name} = value.${field.name}`,
        `const ${isSent(field)} = ${tests.filter((test) => test !== 'true').join(' && ')}`,
      ]
    }),
    `writer.unsignedVarint(${tagged.map((field) => `(${isSent(field)} ? 1 : 0)`).join(' + ')})`,
    ...tagged.flatMap((field) =>
      when(isSent(field), [
        `const start = writer.beginTaggedField(${field.tag})`,
        ...writeField(struct, field),
        'writer.endTaggedField(start)',
      ]),
    ),
  ]
}

function differsFromDefault(message: MessageModel, field: FieldModel, value: string): string {
  const given = `${value} !== undefined`
  if (field.default === 'null') return `${given} && ${value} !== null`
  if (elementType(field.type) || field.type === 'bytes') return `${given} && ${value}?.length !== 0`
  if (field.type in PRIMITIVES) return `${given} && ${value} !== ${message.defaultOf(field)}`
  const { fields } = message.struct(field.type)
  const tests = fields.map((inner) => differsFromDefault(message, inner, `${value}.${inner.name}`))
  return `${given} && (${tests.join(' || ')})`
}

function writeField(struct: StructModel, field: FieldModel): string[] {
  const value = `$${field.name}`
  // Records default to null even where they may not be.
  const mayHoldNull = !isEmpty(field.nullable) || field.type === 'records'
  if (!mayHoldNull) return writeValue(field.type, value)
  const nullable = versionTest(field.nullable, field.versions)
  const guard = `notNull(${value}, '${struct.name}.${field.name}', version)`
  return [
    ...when(nullable === 'true' ? 'false' : `!(${nullable})`, [guard]),
    ...writeNullableValue(field, value),
  ]
}

function writeNullableValue({ type }: FieldModel, value: string): string[] {
  if (type in PRIMITIVES) return writeValue(type, value)
  const [ifNull, beforeValue] = elementType(type)
    ? ['writer.length(-1, flexible)', []]
    : ['writer.int8(-1)', ['writer.int8(1)']]
  return [
    `if (${value} === null) ${ifNull}`,
    ...block('else', [...beforeValue, ...writeValue(type, value)]),
  ]
}

function writeValue(type: string, value: string): string[] {
  const element = elementType(type)
  if (element) {
    return [
      `writer.length(${value}.length, flexible)`,
      ...block(
        `for (let index = 0; index < ${value}.length; index++)`,
        writeValue(element, `${value}[index]!`),
      ),
    ]
  }
  const primitive = PRIMITIVES[type]
  if (!primitive) return [`encode${type}(writer, version, ${value})`]
  return [`writer.${primitive.method}(${value}${primitive.hasLength ? ', flexible' : ''})`]
}
