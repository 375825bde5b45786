import type { ShownRecord } from '../../contract.js'

/** One partition's part in a merge. */
export interface Contributor {
  /** The rank of its last record. Later ones rank no lower, whatever their timestamps say. */
  rank: number
  /** The page has no room for this record, or for any after it. */
  giveBack(offset: number): void
}

interface Candidate {
  readonly from: Contributor
  readonly rank: number
  readonly record: ShownRecord
}

/** Keeps the `limit` records of the lowest rank, of all that partitions offer in their own order. */
export class Merge {
  #candidates: Candidate[] = []
  /** Set once the page is full. Only a lower rank can still get in. */
  #bar = Infinity

  constructor(readonly limit: number) {}

  hasRoomFor(rank: number): boolean {
    return rank < this.#bar
  }

  add(from: Contributor, record: ShownRecord): void {
    if (this.#candidates.push({ from, rank: from.rank, record }) >= 2 * this.limit) this.settle()
  }

  /** Gives the page so far. */
  settle(): ShownRecord[] {
    // The sort is stable, so each partition's records keep their order.
    this.#candidates.sort((a, b) => a.rank - b.rank)
    for (const { from, record } of this.#candidates.splice(this.limit)) from.giveBack(record.offset)
    this.#bar = this.#candidates[this.limit - 1]?.rank ?? Infinity
    return this.#candidates.map(({ record }) => record)
  }
}
