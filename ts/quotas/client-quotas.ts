import type { BrokerConfig } from '../config/broker-config.js'
import type { Logger } from '../logging/logger.js'
import type { MetadataImage } from '../metadata/image.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import type { Clock } from '../time/clock.js'
import { Ledger } from './ledger.js'
import { RequestUsage } from './request-usage.js'

/** A request, as far as quotas look at it. */
export interface MeteredRequest {
  /** Such as `User:alice`. */
  readonly principal: string
  readonly clientId: string | null
  readonly kind: 'produce' | 'fetch' | 'other'
  /** By `performance.now()`, from before it was decoded. */
  readonly startMs: number
}

/** Holds this broker's clients to the quotas in the metadata. Each broker counts by itself. */
export class ClientQuotas implements MetadataPublisher {
  /** While it is true, nothing is measured. */
  isEmpty = true
  private readonly bytesIn: Ledger
  private readonly bytesOut: Ledger
  private readonly time: Ledger
  private published: MetadataImage['clientQuotas'] | undefined

  constructor(config: BrokerConfig, clock: Clock, logger: Logger) {
    const windows = {
      count: config.get('quota.window.num'),
      sizeMs: config.get('quota.window.size.seconds') * 1000,
    }
    this.bytesIn = new Ledger('producer_byte_rate', windows, clock, logger)
    this.bytesOut = new Ledger('consumer_byte_rate', windows, clock, logger)
    this.time = new Ledger('request_percentage', windows, clock, logger)
  }

  get ledgers(): readonly Ledger[] {
    return [this.bytesIn, this.bytesOut, this.time]
  }

  async publish({ clientQuotas }: MetadataImage): Promise<void> {
    if (clientQuotas === this.published) return
    this.published = clientQuotas
    const all = clientQuotas.values()
    for (const { rules } of this.ledgers) rules.replace(all)
    this.isEmpty = all.length === 0
  }

  /** Undefined if no quota bears on the request. */
  usageOf({ principal, clientId, kind, startMs }: MeteredRequest): RequestUsage | undefined {
    const user = principal.slice(principal.indexOf(':') + 1)
    const accountIn = (ledger: Ledger) => ledger.accountOf(user, clientId ?? '')
    const time = accountIn(this.time)
    const bytes =
      kind === 'other' ? undefined : accountIn(kind === 'produce' ? this.bytesIn : this.bytesOut)
    return (time ?? bytes) && new RequestUsage(time, bytes, startMs)
  }
}
