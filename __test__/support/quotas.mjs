// An entity is an object such as `{ user: 'alice', 'client-id': null }`, where null is the default.

import assert from 'node:assert/strict'
import { AlterClientQuotasApi, DescribeClientQuotasApi } from '#dist/protocol/generated/apis.js'

/** One entry of AlterClientQuotas. A value of null removes that quota. */
export const alteration = (entity, quotas) => ({
  entity: Object.entries(entity).map(([entityType, entityName]) => ({ entityType, entityName })),
  ops: Object.entries(quotas).map(([key, value]) => ({
    key,
    value: value ?? 0,
    remove: value === null,
  })),
})

/** The components of a DescribeClientQuotas that match this entity exactly. */
export const filterFor = (entity) =>
  Object.entries(entity).map(([entityType, match]) => ({
    entityType,
    matchType: match === null ? 1 : 0,
    match,
  }))

export async function setQuotas(client, entity, quotas) {
  const request = { entries: [alteration(entity, quotas)] }
  const [result] = (await client.send(AlterClientQuotasApi, 1, request)).entries
  assert.equal(result.errorCode, 0, result.errorMessage)
}

export async function quotasOf(client, entity) {
  const request = { components: filterFor(entity), strict: true }
  const [entry] = (await client.send(DescribeClientQuotasApi, 1, request)).entries
  return Object.fromEntries(entry?.values.map(({ key, value }) => [key, value]) ?? [])
}
