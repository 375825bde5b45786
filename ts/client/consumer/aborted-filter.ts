import type { RecordBatch } from '../../native/record-batches.js'
import type { AbortedTransaction } from '../../protocol/generated/fetch.js'

/** Tells the batches of aborted transactions in one fetched partition. */
export class AbortedFilter {
  /** Those that have not begun yet, the earliest last. */
  readonly #ahead: AbortedTransaction[]
  readonly #abortingProducers = new Set<bigint>()

  /** A broker lists none under read_uncommitted. */
  constructor(aborted: readonly AbortedTransaction[] | null) {
    this.#ahead = (aborted ?? []).toSorted((a, b) => b.firstOffset - a.firstOffset)
  }

  /** Call it for every batch in order, markers too. */
  isAborted({ producerId, nextOffset, isControl, isTransactional }: RecordBatch): boolean {
    while ((this.#ahead.at(-1)?.firstOffset ?? Infinity) < nextOffset)
      this.#abortingProducers.add(this.#ahead.pop()!.producerId)
    // A producer has one transaction at a time, so its next marker is the abort.
    if (isControl) return this.#abortingProducers.delete(producerId)
    return isTransactional && this.#abortingProducers.has(producerId)
  }
}
