/** The simulators' chance: the same from the same seed. */
export class Random {
  #state

  constructor(seed) {
    this.#state = Math.imul(seed, 0x9e3779b1) | 1
  }

  /** Xorshift. */
  below = (limit) => {
    this.#state ^= this.#state << 13
    this.#state ^= this.#state >>> 17
    this.#state ^= this.#state << 5
    return Math.floor(((this.#state >>> 0) / 2 ** 32) * limit)
  }

  chance(probability) {
    return this.below(10_000) < probability * 10_000
  }

  pick(choices) {
    return choices[this.below(choices.length)]
  }
}
