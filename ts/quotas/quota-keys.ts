/** The quotas that Klamm enforces, by Kafka's names. */
export const QUOTA_KEYS = [
  'producer_byte_rate',
  'consumer_byte_rate',
  'request_percentage',
] as const

export type QuotaKey = (typeof QUOTA_KEYS)[number]

export function isQuotaKey(key: string): key is QuotaKey {
  return QUOTA_KEYS.some((known) => known === key)
}
