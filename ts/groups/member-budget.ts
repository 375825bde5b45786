import { MAX_BROKER_METADATA_BYTES } from './limits.js'
import type { ShardState } from './shard-state.js'

/** Bounds the memory that the members of all groups take, over all of a broker's shards. */
export class MemberBudget {
  readonly #shards = new Set<ShardState>()
  /** Never too low. What leaves is not taken off: the groups are counted again near the limit. */
  #atMostBytes = 0

  constructor(readonly maxBytes = MAX_BROKER_METADATA_BYTES) {}

  /** What a shard has loaded is always let in. */
  add(shard: ShardState): void {
    this.#shards.add(shard)
    this.#atMostBytes += bytesOf(shard)
  }

  remove(shard: ShardState): void {
    this.#shards.delete(shard)
  }

  /** Offsets have a limit of their own, over the same shards. */
  get offsetBytes(): number {
    let bytes = 0
    for (const { offsets } of this.#shards) bytes += offsets.bytes
    return bytes
  }

  admits(bytes: number): boolean {
    if (this.#atMostBytes + bytes > this.maxBytes) {
      this.#atMostBytes = [...this.#shards].reduce((sum, shard) => sum + bytesOf(shard), 0)
      if (this.#atMostBytes + bytes > this.maxBytes) return false
    }
    this.#atMostBytes += bytes
    return true
  }
}

function bytesOf({ groups }: ShardState): number {
  let bytes = 0
  for (const group of groups.values()) bytes += group.metadataBytes
  return bytes
}
