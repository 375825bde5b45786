import type { QuotaEntity } from '../../metadata/client-quotas.js'
import { counter, type Family, gauge, type Labelled } from '../../metrics/family.js'
import type { ClientQuotas } from '../../quotas/client-quotas.js'
import type { Rule } from '../../quotas/rules.js'

/** Labels come from the quotas that an operator has set, never from what a client sends. */
export function quotaFamilies({ ledgers }: ClientQuotas): Family[] {
  const byRule = (valueOf: (rule: Rule) => number): Labelled => ({
    labelNames: ['quota', 'entity'],
    samples: ledgers.flatMap(({ key: quota, rules }) =>
      rules
        .values()
        .map((rule) => [{ quota, entity: pathOf(rule.entity) }, valueOf(rule)] as const),
    ),
  })
  return [
    counter(
      'klamm_quota_throttled_requests_total',
      'Requests whose client was told to pause.',
      byRule((rule) => rule.throttledRequests),
    ),
    counter(
      'klamm_quota_throttle_seconds_total',
      'Those pauses together.',
      byRule((rule) => rule.throttleMs / 1000),
    ),
    gauge('klamm_quota_tracked_rates', 'Clients, or sets that share a quota, being measured.', {
      labelNames: ['quota'],
      samples: ledgers.map(({ key: quota, rates }) => [{ quota }, rates.size]),
    }),
  ]
}

/** As Kafka's manual writes an entity: `users/alice/clients/<default>`. */
function pathOf({ user, 'client-id': clientId }: QuotaEntity): string {
  return [...stepsTo('users', user), ...stepsTo('clients', clientId)].join('/')
}

function stepsTo(folder: string, name: string | null | undefined): string[] {
  if (name === undefined) return []
  return [
    folder,
    name?.replace(/[%/<\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, encodeURIComponent) ?? '<default>',
  ]
}
