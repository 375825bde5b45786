/** How many members name each protocol, topic or assignor, so that no request walks the group. */
export class Tally {
  readonly #counts = new Map<string, number>()

  get size(): number {
    return this.#counts.size
  }

  count(name: string): number {
    return this.#counts.get(name) ?? 0
  }

  names(): Iterable<string> {
    return this.#counts.keys()
  }

  /** Says whether the name has come or gone. */
  add(name: string, step: 1 | -1): boolean {
    const before = this.count(name)
    if (before + step === 0) this.#counts.delete(name)
    else this.#counts.set(name, before + step)
    return before === 0 || before + step === 0
  }

  /** A tie goes to the name that sorts first, so the order of a replay does not matter. */
  mostCommon(): string | undefined {
    let best: string | undefined
    for (const [name, count] of this.#counts) {
      const lead = best === undefined ? 1 : count - this.count(best)
      if (lead > 0 || (lead === 0 && name < best!)) best = name
    }
    return best
  }
}
