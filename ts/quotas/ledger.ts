import type { Logger } from '../logging/logger.js'
import { quoted } from '../logging/printable.js'
import type { Clock } from '../time/clock.js'
import type { QuotaKey } from './quota-keys.js'
import { RateTable } from './rate-table.js'
import { burstOf, type Windows } from './rate.js'
import { type Rule, Rules } from './rules.js'

/** For each rule. */
const LOG_INTERVAL_MS = 60_000

/** One kind of quota on this broker: who has it, and what each client has used. */
export class Ledger {
  readonly rules: Rules
  readonly rates: RateTable
  private willSweep = false

  constructor(
    readonly key: QuotaKey,
    readonly windows: Windows,
    readonly clock: Clock,
    readonly logger: Logger,
  ) {
    this.rules = new Rules(key)
    this.rates = new RateTable(windows)
  }

  /** Undefined for a client without this quota. */
  accountOf(user: string, clientId: string): Account | undefined {
    const rule = this.rules.find(user, clientId)
    return rule && new Account(this, rule, user, clientId)
  }

  add(rateKey: string, amount: number): void {
    this.rates.add(rateKey, amount, this.clock.monotonicMs())
    this.sweepLater()
  }

  private sweepLater(): void {
    if (this.willSweep) return
    this.willSweep = true
    this.clock.after(this.windows.count * this.windows.sizeMs, () => {
      this.willSweep = false
      this.rates.expire(this.clock.monotonicMs())
      if (this.rates.size > 0) this.sweepLater()
    })
  }
}

/** One client's part of a ledger, for the length of a request. */
export class Account {
  private readonly rateKey: string

  constructor(
    private readonly ledger: Ledger,
    private readonly rule: Rule,
    private readonly user: string,
    private readonly clientId: string,
  ) {
    this.rateKey = rule.rateKey(user, clientId)
  }

  get burst(): number {
    return burstOf(this.rule.limit, this.ledger.windows)
  }

  charge(amount: number): void {
    this.ledger.add(this.rateKey, amount)
  }

  /** What the client has to wait, were it charged `extra` too. */
  throttleMs(extra = 0): number {
    const { key, rates, clock, windows } = this.ledger
    const ms = rates.throttleMs(this.rateKey, this.rule.limit, clock.monotonicMs(), extra)
    // As in Kafka: a request that met a pause of the broker must not cost its client minutes.
    return key === 'request_percentage' ? Math.min(ms, windows.sizeMs) : ms
  }

  noteThrottle(throttleMs: number): void {
    const { rule, ledger } = this
    rule.throttledRequests++
    rule.throttleMs += throttleMs
    const nowMs = ledger.clock.monotonicMs()
    if (nowMs - rule.lastLoggedMs < LOG_INTERVAL_MS) return
    rule.lastLoggedMs = nowMs
    const client = { user: quoted(this.user), clientId: quoted(this.clientId) }
    const fields = { ...client, quota: ledger.key, limit: rule.limit, throttleMs }
    ledger.logger.info(fields, 'A client is over its quota')
  }
}
