import { createHash } from 'node:crypto'
import type { EntityQuotas, QuotaEntity } from '../metadata/client-quotas.js'
import type { QuotaKey } from './quota-keys.js'

/** A client id may have 32 KB, so a longer key than this is kept as its digest. */
const MAX_PLAIN_KEY_LENGTH = 128

/** A name, null for the default, or undefined in an entity without that part. */
type Part = string | null | undefined

/** One quota of one entity, and what it has done on this broker. */
export class Rule {
  limit = Infinity
  throttledRequests = 0
  throttleMs = 0
  lastLoggedMs = -Infinity

  constructor(readonly entity: QuotaEntity) {}

  /** Clients share a rate if they agree in the parts that the entity has, by name or as default. */
  rateKey(user: string, clientId: string): string {
    const { entity } = this
    const key =
      (entity.user === undefined ? '' : `${user.length}:${user}`) +
      (entity['client-id'] === undefined ? '' : `/${clientId}`)
    if (key.length <= MAX_PLAIN_KEY_LENGTH) return key
    return `#${createHash('sha256').update(key).digest('base64')}`
  }
}

/** The entities that have one kind of quota. */
export class Rules {
  private byUser = new Map<Part, Map<Part, Rule>>()

  constructor(private readonly key: QuotaKey) {}

  /** A rule that stays keeps its counts. */
  replace(all: readonly EntityQuotas[]): void {
    const byUser = new Map<Part, Map<Part, Rule>>()
    for (const { entity, quotas } of all) {
      const limit = quotas[this.key]
      if (limit === undefined) continue
      const { user, 'client-id': clientId } = entity
      const rule = this.byUser.get(user)?.get(clientId) ?? new Rule(entity)
      rule.limit = limit
      byUser.set(user, (byUser.get(user) ?? new Map<Part, Rule>()).set(clientId, rule))
    }
    this.byUser = byUser
  }

  /** Kafka's eight levels: the user's own rules, the default user's, and then those of no user. */
  find(user: string, clientId: string): Rule | undefined {
    return (
      this.findUnder(user, clientId) ??
      this.findUnder(null, clientId) ??
      this.findUnder(undefined, clientId)
    )
  }

  values(): Rule[] {
    return [...this.byUser.values()].flatMap((rules) => [...rules.values()])
  }

  private findUnder(user: Part, clientId: string): Rule | undefined {
    const rules = this.byUser.get(user)
    return rules?.get(clientId) ?? rules?.get(null) ?? rules?.get(undefined)
  }
}
