/** Runs steps one at a time, in the order in which they come. */
export class Turns {
  #lastStep: Promise<unknown> = Promise.resolve()

  take<Result>(step: () => Result | Promise<Result>): Promise<Result> {
    const result = this.#lastStep.then(step)
    this.#lastStep = result.catch(() => undefined)
    return result
  }
}
