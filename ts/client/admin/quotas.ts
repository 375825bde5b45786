import { QuotaMatchType } from '../../protocol/field-values.js'
import { AlterClientQuotasApi, DescribeClientQuotasApi } from '../../protocol/generated/apis.js'
import type { ClusterClient } from '../cluster-client.js'
import type { Connection } from '../connection.js'
import { check } from '../errors.js'
import { liveBrokerIds, untilKnown } from './changes.js'

/** Names by Kafka's entity types: `user`, `client-id` and `ip`. Null is the default of its type. */
export type Entity = Readonly<Record<string, string | null>>

export interface EntityQuotas {
  readonly entity: Entity
  /** By Kafka's names, such as `producer_byte_rate`. */
  readonly quotas: Readonly<Record<string, number>>
}

/** Of the entities that have these parts, and any others. */
export function listQuotas(client: ClusterClient, parts: Entity): Promise<EntityQuotas[]> {
  return client.retrying(() => client.askAny((any) => describe(any, parts, false)))
}

/** Of exactly this entity. */
export function quotasOf(client: ClusterClient, entity: Entity): Promise<EntityQuotas['quotas']> {
  return client.retrying(() => client.askAny((any) => knownTo(any, entity)))
}

/** Null removes a quota. Those that are not named stay. */
export async function alterQuotas(
  client: ClusterClient,
  entity: Entity,
  edits: ReadonlyMap<string, number | null>,
): Promise<void> {
  const entry = {
    entity: Object.entries(entity).map(([entityType, entityName]) => ({ entityType, entityName })),
    ops: Array.from(edits, ([key, value]) => ({ key, value: value ?? 0, remove: value === null })),
  }
  await client.retrying(async () => {
    const connection = await client.controller()
    const { entries } = await connection.send(AlterClientQuotasApi, { entries: [entry] })
    for (const result of entries) check(result, 'Cannot change the quotas', 'AlterConfigs')
  })
  await untilKnown(client, await liveBrokerIds(client), async (connection) => {
    const known = await knownTo(connection, entity)
    return [...edits].every(([key, value]) => (known[key] ?? null) === value)
  })
}

async function knownTo(connection: Connection, entity: Entity): Promise<EntityQuotas['quotas']> {
  return (await describe(connection, entity, true))[0]?.quotas ?? {}
}

async function describe(
  connection: Connection,
  parts: Entity,
  strict: boolean,
): Promise<EntityQuotas[]> {
  const components = Object.entries(parts).map(([entityType, match]) => {
    return {
      entityType,
      match,
      matchType: match === null ? QuotaMatchType.DEFAULT : QuotaMatchType.EXACT,
    }
  })
  const response = await connection.send(DescribeClientQuotasApi, { components, strict })
  check(response, 'Cannot read the quotas', 'DescribeConfigs')
  const all = (response.entries ?? []).map(({ entity, values }) => ({
    entity: Object.fromEntries(
      entity.map(({ entityType, entityName }) => [entityType, entityName]),
    ),
    quotas: Object.fromEntries(values.map(({ key, value }) => [key, value])),
  }))
  return all.toSorted((a, b) => (orderOf(a.entity) < orderOf(b.entity) ? -1 : 1))
}

function orderOf(entity: Entity): string {
  return JSON.stringify([entity['user'], entity['client-id'], entity['ip']].map(rankOf))
}

/** An absent part comes first, then the default, then the names. */
function rankOf(name: string | null | undefined): string {
  return name === undefined ? '0' : name === null ? '1' : `2${name}`
}
