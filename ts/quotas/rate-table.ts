import { Chain, type Link } from '../time/chain.js'
import { Rate, type Windows } from './rate.js'

/** For each kind of quota. With the default windows that is at most about 60 MB. */
export const MAX_RATES = 50_000

interface Entry {
  readonly key: string
  readonly rate: Rate
}

/**
 * The rates of the clients that have been active of late. Clients choose their own ids, so a full
 * table forgets the one that has been quiet longest, which can only be in that client's favour.
 */
export class RateTable {
  private readonly links = new Map<string, Link<Entry>>()
  /** In the order of their last use, which is that of their expiry. */
  private readonly entries = new Chain<Entry>()
  private readonly unused: Rate

  constructor(private readonly windows: Windows) {
    this.unused = new Rate(windows)
  }

  get size(): number {
    return this.links.size
  }

  add(key: string, amount: number, nowMs: number): void {
    const link = this.links.get(key)
    const entry = link?.value ?? { key, rate: new Rate(this.windows) }
    entry.rate.add(amount, nowMs)
    if (link !== undefined && link === this.entries.last) return
    link?.remove()
    this.links.set(key, this.entries.add(entry))
    if (this.size > MAX_RATES) this.dropOldest()
  }

  throttleMs(key: string, limit: number, nowMs: number, extra = 0): number {
    return (this.links.get(key)?.value.rate ?? this.unused).throttleMs(limit, nowMs, extra)
  }

  expire(nowMs: number): void {
    while ((this.entries.first?.value.rate.expiryMs ?? Infinity) <= nowMs) this.dropOldest()
  }

  private dropOldest(): void {
    const oldest = this.entries.first
    if (oldest === undefined) return
    this.links.delete(oldest.value.key)
    oldest.remove()
  }
}
