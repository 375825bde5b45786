import { Coordinator } from '../coordinator.mjs'
import { compacted } from '../durable-state.mjs'

/** A coordinator whose writes take time, so that a crash loses the newest and their replies. */
export class LaggingCoordinator extends Coordinator {
  /** Sees each outcome as soon as it is decided. */
  onOutcome
  /** Outcomes whose records are not committed. The base constructor's first, empty one is not kept. */
  queue = []

  take(outcome) {
    this.append(outcome)
    this.queue?.push(outcome)
    this.onOutcome?.(outcome)
  }

  commit(count = Infinity) {
    for (const { replies } of this.queue.splice(0, count)) {
      for (const { token, response } of replies) token.send(response)
    }
  }

  /** A batch may end after any set of records. `pick(n)` gives a number below n. */
  crash(pick) {
    const sets = this.queue.splice(0).flatMap(({ recordSets }) => recordSets)
    this.log.length -= recordCount(sets.slice(pick(sets.length + 1)))
    this.restart()
  }

  compact(pick) {
    const committed = this.log.length - recordCount(this.queue.flatMap((each) => each.recordSets))
    const options = { end: pick(committed + 1), keepTombstones: pick(2) === 0 }
    // A marker that a crash may still take back has ended nothing for the cleaner.
    this.log = [...compacted(this.log.slice(0, committed), options), ...this.log.slice(committed)]
  }
}

function recordCount(sets) {
  return sets.reduce((count, { records }) => count + records.length, 0)
}
