import type { Clock, Timer } from './clock.js'

export function sleep(clock: Clock, delayMs: number): Promise<void> {
  return new Promise((resolve) => clock.after(delayMs, resolve))
}

/** The promise's result, or undefined if it takes longer. */
export function within<Result>(
  clock: Clock,
  timeoutMs: number,
  promise: Promise<Result>,
): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const timer = clock.after(timeoutMs, () => resolve(undefined))
    promise.finally(() => timer.cancel()).then(resolve, reject)
  })
}

/** Lets tasks rest until something changes. */
export class Sleepers {
  readonly #clock: Clock
  readonly #sleepers = new Set<() => void>()

  constructor(clock: Clock) {
    this.#clock = clock
  }

  /** Resolves at the next `ring`, or after this long. */
  rest(delayMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        timer.cancel()
        this.#sleepers.delete(wake)
        resolve()
      }
      const timer = this.#clock.after(delayMs, wake)
      this.#sleepers.add(wake)
    })
  }

  ring(): void {
    for (const wake of this.#sleepers) wake()
  }
}

/**
 * Calls back at each interval with the time that has passed. A late tick counts for two intervals
 * at most: while this process was paused it heard nothing, which says nothing about the others.
 */
export function startTicking(
  clock: Clock,
  intervalMs: number,
  onTick: (awakeMs: number) => void,
): Timer {
  let lastMs = clock.monotonicMs()
  const tick = () => {
    const elapsedMs = clock.monotonicMs() - lastMs
    lastMs += elapsedMs
    timer = clock.after(intervalMs, tick)
    onTick(Math.min(elapsedMs, 2 * intervalMs))
  }
  let timer = clock.after(intervalMs, tick)
  return { cancel: () => timer.cancel() }
}

/** Gives a function that asks for a run of `task`. Runs never overlap; those asked for meanwhile merge. */
export function coalesced(
  task: () => Promise<void>,
  onFailure: (error: unknown) => void,
): () => void {
  let isWanted = false
  let isRunning = false
  const run = async () => {
    // Lets the events of one turn of the request loop share a run.
    await Promise.resolve()
    try {
      while (isWanted) {
        isWanted = false
        await task()
      }
    } finally {
      isRunning = false
    }
  }
  return () => {
    isWanted = true
    if (isRunning) return
    isRunning = true
    run().catch(onFailure)
  }
}

/** Each call gets the result of a run of `task` that began after it. Runs never overlap. */
export function shared<Result>(task: () => Promise<Result>): () => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve()
  let next: Promise<Result> | undefined
  return () => {
    next ??= last.then(() => {
      next = undefined
      return task()
    })
    last = next
    return next
  }
}
