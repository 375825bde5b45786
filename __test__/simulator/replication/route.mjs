/** A client's idea of who leads, which it keeps for as long as that broker answers as a leader. */
export class Route {
  #leaders = new Map()

  constructor(world) {
    this.world = world
  }

  leaderOf(ledger) {
    const { random, brokers, isCalm } = this.world
    if (!this.#leaders.has(ledger)) {
      const { leader } = ledger.state
      const isAstray = leader < 0 || (!isCalm && random.chance(0.15))
      this.#leaders.set(ledger, isAstray ? random.pick(brokers).id : leader)
    }
    return this.#leaders.get(ledger)
  }

  forget(ledger) {
    this.#leaders.delete(ledger)
  }
}
