/** Who owns which partition, by the members' own word. */
export class Ownership {
  /** By `performance.now()`. */
  changedAt = NaN
  readonly #shares: (readonly number[])[]
  readonly #owned = new Set<number>()
  readonly #fairShare: number

  constructor(members: number, partitions: number) {
    this.#shares = Array.from({ length: members }, () => [])
    this.#fairShare = partitions / members
  }

  get isEven(): boolean {
    return this.#shares.every((share) => share.length === this.#fairShare)
  }

  set(member: number, partitions: readonly number[]): void {
    const before = this.#shares[member] ?? []
    const isSame =
      partitions.length === before.length && partitions.every((p) => before.includes(p))
    if (isSame) return
    for (const partition of before) this.#owned.delete(partition)
    for (const partition of partitions) {
      if (this.#owned.has(partition)) throw new Error(`Partition ${partition} has two owners`)
      this.#owned.add(partition)
    }
    this.#shares[member] = partitions
    this.changedAt = performance.now()
  }
}
