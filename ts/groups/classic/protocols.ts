// The protocols that classic members offer. Their metadata is the clients' own, and passes unchanged.

import type { ClassicProtocol } from '../records/group-record.js'
import { Tally } from '../tally.js'

/** In the member's order of preference. Never empty. */
export type Protocols = readonly ClassicProtocol[]

/** How many members there are, and how many of them offer each protocol. */
export class ProtocolSupport {
  readonly #offers = new Tally()
  #memberCount = 0

  get memberCount(): number {
    return this.#memberCount
  }

  add(protocols: Protocols, step: 1 | -1): void {
    this.#memberCount += step
    for (const name of new Set(protocols.map((each) => each.name))) this.#offers.add(name, step)
  }

  /** The first of these that every member offers. */
  firstCommon(protocols: Protocols): string | undefined {
    return protocols.find(({ name }) => this.#offers.count(name) === this.#memberCount)?.name
  }
}

/** Each member votes for its favourite among the protocols that all offer. Joins see that one exists. */
export function selectProtocol(members: readonly { readonly protocols: Protocols }[]): string {
  const support = new ProtocolSupport()
  for (const { protocols } of members) support.add(protocols, 1)
  const votes = new Tally()
  for (const { protocols } of members) votes.add(support.firstCommon(protocols)!, 1)
  return votes.mostCommon()!
}

/** During a rebalance a member may not offer the last generation's protocol. Its favourite stands in. */
export function metadataFor(protocols: Protocols, protocolName: string | null): Buffer {
  return (protocols.find(({ name }) => name === protocolName) ?? protocols[0]!).metadata
}

export function sameProtocols(a: Protocols, b: Protocols): boolean {
  return (
    a.length === b.length &&
    a.every(({ name, metadata }, i) => name === b[i]!.name && metadata.equals(b[i]!.metadata))
  )
}

/** About what an entry takes in memory besides its contents, so that empty ones count too. */
export const ENTRY_OVERHEAD_BYTES = 100

export function protocolBytes(protocols: Protocols): number {
  return protocols.reduce(
    (bytes, { name, metadata }) => bytes + ENTRY_OVERHEAD_BYTES + name.length + metadata.length,
    0,
  )
}
