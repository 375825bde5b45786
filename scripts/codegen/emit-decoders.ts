// One function a struct. Each ends in one object literal with every field, so that all versions of
// a struct have one shape in V8 and the handlers that read it stay monomorphic.

import { elementType } from './description.js'
import { typeOf, typeOfField } from './emit-types.js'
import { block, choose, PRIMITIVES, versionTest, when } from './model.js'
import type { FieldModel, MessageModel, StructModel } from './model.js'

export function emitDecoders(message: MessageModel): string[] {
  const fields = message.structs.flatMap((struct) => struct.fields)
  const elements = new Set(fields.flatMap((field) => elementType(field.type) ?? []))
  return [
    ...message.structs.flatMap((struct) => structDecoder(message, struct)),
    ...[...elements].flatMap((element) => arrayDecoder(message, element)),
  ]
}

function structDecoder(message: MessageModel, struct: StructModel): string[] {
  const declarations = struct.fields.map((field) => {
    const absent = message.defaultOf(field)
    if (field.tag !== undefined) return `let ${local(field)}: ${typeOfField(field)} = ${absent}`
    const present = versionTest(field.versions, message.versions)
    return `const ${local(field)} = ${choose(present, readField(message, field), absent)}`
  })
  return block(`function decode${struct.name}(reader: Reader, version: number): ${struct.name}`, [
    `const flexible = ${message.isFlexible}`,
    ...declarations,
    ...when('flexible', readTaggedFields(message, struct)),
    `return { ${struct.fields.map((field) => `${field.name}: ${local(field)}`).join(', ')} }`,
  ])
}

function readTaggedFields(message: MessageModel, struct: StructModel): string[] {
  const tagged = struct.fields.filter((field) => field.tag !== undefined)
  if (tagged.length === 0) return ['reader.skipTaggedFields()']
  return block('for (let left = reader.taggedFieldCount(); left > 0; left--)', [
    'const tag = reader.unsignedVarint()',
    'const outerEnd = reader.enterTaggedField()',
    ...tagged.flatMap((field) =>
      when(
        versionTest(field.versions, message.versions),
        when(`tag === ${field.tag}`, [`${local(field)} = ${readField(message, field)}`]),
      ),
    ),
    'reader.leaveTaggedField(outerEnd)',
  ])
}

function arrayDecoder(message: MessageModel, element: string): string[] {
  const name = arrayDecoderName(message, element)
  const type = typeOf(element)
  const parameters = '(reader: Reader, version: number, length: number)'
  const decoder = block(`function ${name}${parameters}: ${type}[]`, [
    ...(PRIMITIVES[element]?.hasLength ? [`const flexible = ${message.isFlexible}`] : []),
    `const elements = new Array<${type}>(length)`,
    `for (let index = 0; index < length; index++) elements[index] = ${readValue(message, element)}`,
    'return elements',
  ])
  if (!hasNullableArray(message, element)) return decoder
  return [
    ...decoder,
    ...block(`function ${name}OrNull${parameters}: ${type}[] | null`, [
      `return length < 0 ? null : ${name}(reader, version, length)`,
    ]),
  ]
}

function hasNullableArray(message: MessageModel, element: string): boolean {
  return message.structs.some(({ fields }) =>
    fields.some((field) => elementType(field.type) === element && nullableTest(field) !== 'false'),
  )
}

function readField(message: MessageModel, field: FieldModel): string {
  const { type } = field
  return choose(nullableTest(field), readNullableValue(message, type), readValue(message, type))
}

function readValue(message: MessageModel, type: string): string {
  const element = elementType(type)
  if (element) {
    return `${arrayDecoderName(message, element)}(reader, version, reader.arrayLength(flexible))`
  }
  const primitive = PRIMITIVES[type]
  if (!primitive) return `decode${type}(reader, version)`
  return `reader.${primitive.method}(${primitive.hasLength ? 'flexible' : ''})`
}

function readNullableValue(message: MessageModel, type: string): string {
  const element = elementType(type)
  if (element) {
    const length = 'reader.nullableArrayLength(flexible)'
    return `${arrayDecoderName(message, element)}OrNull(reader, version, ${length})`
  }
  if (type in PRIMITIVES) return `reader.nullable${capitalize(type)}(flexible)`
  return `(reader.structIsPresent() ? ${readValue(message, type)} : null)`
}

function nullableTest(field: FieldModel): string {
  return versionTest(field.nullable, field.versions)
}

function arrayDecoderName(message: MessageModel, element: string): string {
  return `decode${message.name}${capitalize(element)}Array`
}

/** Kafka has fields named `version` and `default`, which cannot be local names as they are. */
function local(field: FieldModel): string {
  return `$${field.name}`
}

function capitalize(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1)
}
