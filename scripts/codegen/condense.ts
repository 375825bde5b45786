// Reduces Kafka's message definitions to the facts that codecs need.

import { covers, elementType, intersect, isEmpty, parseVersions } from './description.js'
import type {
  ApiDescription,
  Field,
  FormatDescription,
  Message,
  Range,
  Struct,
} from './description.js'

interface KafkaField {
  readonly name: string
  readonly type: string
  /** A tagged field may leave it out. */
  readonly versions?: string
  readonly nullableVersions?: string
  readonly taggedVersions?: string
  readonly tag?: number
  readonly default?: string | number | boolean | null
  readonly entityType?: string
  readonly fields?: readonly KafkaField[]
}

export interface KafkaMessage {
  readonly apiKey: number
  readonly name: string
  readonly validVersions: string
  readonly flexibleVersions?: string
  readonly latestVersionUnstable?: boolean
  readonly fields: readonly KafkaField[]
  readonly commonStructs?: readonly { name: string; fields: readonly KafkaField[] }[]
}

export interface KafkaApi {
  readonly request: KafkaMessage
  readonly response: KafkaMessage
}

/** Gives undefined for an API of which Kafka serves no version. */
export function condenseApi({ request, response }: KafkaApi): ApiDescription | undefined {
  const valid = parseVersions(request.validVersions)
  // Kafka does not serve an unstable version unless told to, and may still change it.
  const served = { min: valid.min, max: valid.max - (request.latestVersionUnstable ? 1 : 0) }
  if (isEmpty(served)) return undefined
  const flexible = parseVersions(request.flexibleVersions)
  return {
    key: request.apiKey,
    minVersion: served.min,
    maxVersion: served.max,
    firstFlexibleVersion: isEmpty(flexible) ? undefined : flexible.min,
    request: condenseMessage(request, served),
    response: condenseMessage(response, served),
  }
}

export function condenseFormat(message: KafkaMessage): FormatDescription {
  const valid = parseVersions(message.validVersions)
  const flexible = parseVersions(message.flexibleVersions)
  return {
    recordType: message.apiKey,
    minVersion: valid.min,
    maxVersion: valid.max,
    firstFlexibleVersion: isEmpty(flexible) ? undefined : flexible.min,
    message: condenseMessage(message, valid),
  }
}

function condenseMessage(message: KafkaMessage, served: Range): Message {
  const structs: Record<string, Struct> = {}
  const addStruct = (name: string, fields: readonly KafkaField[]): void => {
    const struct: Record<string, Field> = {}
    structs[name] = struct
    for (const given of fields) {
      const field = { versions: given.taggedVersions ?? 'none', ...given }
      if (isEmpty(intersect(parseVersions(field.versions), served))) continue
      struct[field.name.charAt(0).toLowerCase() + field.name.slice(1)] = condenseField(
        field,
        served,
      )
      if (field.fields) addStruct(elementType(field.type) ?? field.type, field.fields)
    }
  }
  addStruct(message.name, message.fields)
  for (const { name, fields } of message.commonStructs ?? []) addStruct(name, fields)
  return structs
}

function condenseField(field: KafkaField & { versions: string }, served: Range): Field {
  if (field.tag !== undefined && field.taggedVersions !== field.versions) {
    throw new Error(`${field.name} is tagged in only some versions, which codecs cannot express`)
  }
  const isProducerId = field.entityType === 'producerId' || field.name.endsWith('ProducerId')
  const defaultValue = field.default === undefined ? '' : String(field.default)
  return {
    type: isProducerId ? field.type.replace('int64', 'producerId') : field.type,
    versions: covers(parseVersions(field.versions), served) ? undefined : field.versions,
    nullable: field.nullableVersions,
    tag: field.tag,
    default: ['', '0', 'false'].includes(defaultValue) ? undefined : defaultValue,
  }
}
