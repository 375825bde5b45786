import { isDeepStrictEqual } from 'node:util'

import { DescribeClientQuotasApi } from '#dist/protocol/generated/apis.js'

import { filterFor, quotasOf, setQuotas } from '../../../../support/quotas.mjs'
import { until } from '../../../../support/until.mjs'

/** Kafka answers a change before its broker side has it. */
function awaitQuotas(broker, entity, quotas) {
  return until(async () => isDeepStrictEqual(await quotasOf(broker.client, entity), quotas))
}

/** Set-up, for an entity that has no quotas yet. */
export async function giveQuotas(broker, entity, quotas) {
  await setQuotas(broker.client, entity, quotas)
  await awaitQuotas(broker, entity, quotas)
}

/** Notes an entity's quotas, once every change so far shows. */
export async function showQuotas(broker, entity) {
  const marker = { user: broker.name(`marker-${broker.transcript.length}`) }
  await giveQuotas(broker, marker, { request_percentage: 1 })
  await broker.ask(DescribeClientQuotasApi, 1, { components: filterFor(entity), strict: true })
}
