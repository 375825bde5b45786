import { elementType, isEmpty } from './description.js'
import { block, PRIMITIVES, type FieldModel, type MessageModel } from './model.js'

export function emitTypes(message: MessageModel): string[] {
  return message.structs.flatMap((struct) =>
    block(
      `export interface ${struct.name}`,
      struct.fields.map((field) => {
        // Handlers build responses, and a tagged field rarely has anything to say.
        const optional = message.kind === 'response' && field.tag !== undefined
        return `${field.name}${optional ? '?' : ''}: ${typeOfField(field)}`
      }),
    ),
  )
}

export function typeOfField(field: FieldModel): string {
  return typeOf(field.type) + (isEmpty(field.nullable) ? '' : ' | null')
}

export function typeOf(type: string): string {
  const element = elementType(type)
  if (!element) return PRIMITIVES[type]?.typeScript ?? type
  // Lists of ids come straight from the immutable metadata image.
  return `${element in PRIMITIVES ? 'readonly ' : ''}${typeOf(element)}[]`
}
