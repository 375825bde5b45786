import { createHash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { quoted } from '../logging/printable.js'
import { type QuotaEntity, quotaEntityKey } from '../metadata/client-quotas.js'
import type { MetadataImage } from '../metadata/image.js'
import type { MetadataRecord } from '../metadata/records.js'
import { ApiError, ErrorCode, invalidRequest } from '../protocol/errors.js'
import type {
  AlterClientQuotasRequest,
  AlterClientQuotasRequestEntityData as EntityPart,
  AlterClientQuotasRequestEntryData as Alteration,
  AlterClientQuotasResponse,
  OpData,
} from '../protocol/generated/alter-client-quotas.js'
import { isQuotaKey, QUOTA_KEYS } from '../quotas/quota-keys.js'
import { checkChangeCount, type Decision, outcomeOf, repeatedIn } from './decision.js'

/** Every broker holds them all, and has series in its metrics for each. */
export const MAX_QUOTA_ENTITIES = 20_000
/** Several times a certificate's longest usual subject. */
const MAX_NAME_BYTES = 1024
/** Kafka reads a byte rate as a long, and forgives it this much of a fraction. */
const MAX_BYTE_RATE = 2 ** 63
const MAX_FRACTION = 1e-6

/** Each entity gets all of its changes or none, and one answer however often it is named. */
export function alterClientQuotas(
  image: MetadataImage,
  { entries, validateOnly }: AlterClientQuotasRequest,
): Decision<AlterClientQuotasResponse> {
  checkChangeCount(entries.length, 'quota entities')
  const named = entries.map(({ entity, ops }) => {
    const parts = distinctParts(entity)
    // A digest, since a Map is slow with very long keys.
    const key = createHash('sha256').update(JSON.stringify(parts)).digest('base64')
    return [key, { entity: parts, ops }] as const
  })
  const repeated = repeatedIn(named.map(([key]) => key))
  const records: MetadataRecord[] = []
  let entityCount = image.clientQuotas.size

  const alter = (key: string, { entity: parts, ops }: Alteration): void => {
    if (repeated.has(key)) throw invalidRequest('The request has this entity more than once.')
    const entity = entityOf(parts)
    const before = image.clientQuotas.get(quotaEntityKey(entity))?.quotas
    const quotas = applyOps(before ?? {}, ops)
    if (isDeepStrictEqual(before ?? {}, quotas)) return
    if (before === undefined) checkRoom(entityCount)
    if (before === undefined) entityCount++
    else if (Object.keys(quotas).length === 0) entityCount--
    records.push({ type: 'clientQuotas', entity, quotas })
  }
  const results = [...new Map(named)].map(([key, alteration]) => ({
    entity: alteration.entity,
    ...outcomeOf(() => alter(key, alteration)),
  }))
  return { records: validateOnly ? [] : records, response: { throttleTimeMs: 0, entries: results } }
}

/** Sorted by type. As in Kafka, the last name given for a type counts. */
function distinctParts(parts: readonly EntityPart[]): EntityPart[] {
  const names = new Map(parts.map(({ entityType, entityName }) => [entityType, entityName]))
  return [...names]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([entityType, entityName]) => ({ entityType, entityName }))
}

function entityOf(parts: readonly EntityPart[]): QuotaEntity {
  if (parts.length === 0) throw invalidRequest('A quota entity needs a user, a client-id or both.')
  const entity: { user?: string | null; 'client-id'?: string | null } = {}
  for (const { entityType: type, entityName: name } of parts) {
    if (type === 'ip') {
      throw invalidRequest(
        'Klamm has no quotas by ip. To limit the connections of an address, set max.connections.per.ip.',
      )
    }
    if (type !== 'user' && type !== 'client-id') {
      throw invalidRequest(
        `There is no entity type ${quoted(type)}. Quotas are by user and client-id.`,
      )
    }
    if (name === '')
      throw invalidRequest(`The ${type} is empty. Give a name, or ask for the default.`)
    if (name !== null && Buffer.byteLength(name) > MAX_NAME_BYTES) {
      throw invalidRequest(`The ${type} of a quota has at most ${MAX_NAME_BYTES} bytes.`)
    }
    entity[type] = name
  }
  return entity
}

/** As in Kafka, to remove what is not there is no fault, whatever its name. */
function applyOps(
  before: Readonly<Record<string, number>>,
  ops: readonly OpData[],
): Record<string, number> {
  const [twice] = repeatedIn(ops.map(({ key }) => key))
  if (twice !== undefined)
    throw invalidRequest(`The entity has the key ${quoted(twice)} more than once.`)
  const after = new Map(Object.entries(before))
  for (const { key, value, remove } of ops) {
    if (remove) after.delete(key)
    else after.set(key, checkedValue(key, value))
  }
  return Object.fromEntries(after)
}

function checkedValue(key: string, value: number): number {
  if (!isQuotaKey(key)) {
    const fault =
      key === 'controller_mutation_rate'
        ? `Klamm does not enforce ${key}, so it does not store it.`
        : `There is no quota ${quoted(key)}.`
    throw invalidRequest(`${fault} The quotas are ${QUOTA_KEYS.join(', ')}.`)
  }
  if (!Number.isFinite(value)) throw invalidRequest(`${key} must be a finite number.`)
  if (value <= 0) throw invalidRequest(`${key} must be greater than 0, and is ${value}.`)
  if (key === 'request_percentage') return value
  if (value > MAX_BYTE_RATE) throw invalidRequest(`${key} must fit a long, and is ${value}.`)
  if (value % 1 > MAX_FRACTION)
    throw invalidRequest(`${key} must be a whole number, and is ${value}.`)
  return value
}

function checkRoom(entityCount: number): void {
  if (entityCount < MAX_QUOTA_ENTITIES) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `At most ${MAX_QUOTA_ENTITIES} entities have quotas. Remove some, or set a default in their place.`,
  )
}
