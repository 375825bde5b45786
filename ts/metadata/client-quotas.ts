/** Whom a quota is for. Null stands for the default, which covers all names that have no quota. */
export type QuotaEntity = Readonly<Partial<Record<'user' | 'client-id' | 'ip', string | null>>>

export interface EntityQuotas {
  readonly entity: QuotaEntity
  /** By Kafka's names, such as `producer_byte_rate`. */
  readonly quotas: Readonly<Record<string, number>>
}

export function quotaEntityKey(entity: QuotaEntity): string {
  return JSON.stringify({ user: entity.user, clientId: entity['client-id'], ip: entity.ip })
}
