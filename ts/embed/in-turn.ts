/** Runs steps one after another, whether or not the last has failed. */
export class InTurn {
  #last: Promise<unknown> = Promise.resolve()
  #pending = 0

  /** Takes its place in all of them at once, so two such calls cannot wait for each other. */
  static takeAll(queues: readonly InTurn[], step: () => Promise<void>): Promise<void> {
    const turns = queues.map((queue) => {
      return new Promise<void>((begin) => {
        void queue.take(() => {
          begin()
          return result.catch(() => undefined)
        })
      })
    })
    const result: Promise<void> = Promise.all(turns).then(step)
    return result
  }

  get isIdle(): boolean {
    return this.#pending === 0
  }

  /** Resolves after the steps that have been given so far. */
  get passed(): Promise<unknown> {
    return this.#last
  }

  take<Result>(step: () => Promise<Result>): Promise<Result> {
    this.#pending++
    const result = this.#last.then(step).finally(() => this.#pending--)
    this.#last = result.catch(() => undefined)
    return result
  }
}
