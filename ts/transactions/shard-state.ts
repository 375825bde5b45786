import { ID_OVERHEAD_BYTES, TOPIC_WEIGHT } from './limits.js'
import type { TransactionRecord } from './record-codec.js'
import type { PartitionsByTopic, Transaction } from './transaction.js'

/** What the log holds. It changes in `replay` alone, so it always equals a replay of the log. */
export class ShardState {
  readonly #transactions = new Map<string, Transaction>()
  #idBytes = 0
  #partitionWeight = 0

  get transactions(): ReadonlyMap<string, Transaction> {
    return this.#transactions
  }

  /** The sum of `bytesOfId`. */
  get idBytes(): number {
    return this.#idBytes
  }

  /** The sum of `weightOf`. */
  get partitionWeight(): number {
    return this.#partitionWeight
  }

  replay({ transactionalId, transaction }: TransactionRecord): void {
    this.#count(this.#transactions.get(transactionalId), -1)
    this.#count(transaction, 1)
    if (transaction) this.#transactions.set(transactionalId, transaction)
    else this.#transactions.delete(transactionalId)
  }

  #count(transaction: Transaction | null | undefined, sign: 1 | -1): void {
    if (!transaction) return
    this.#idBytes += sign * bytesOfId(transaction.transactionalId)
    this.#partitionWeight += sign * weightOf(transaction.partitions)
  }
}

export function bytesOfId(transactionalId: string): number {
  return ID_OVERHEAD_BYTES + transactionalId.length
}

export function weightOf(partitions: PartitionsByTopic): number {
  let weight = 0
  for (const indexes of partitions.values()) weight += TOPIC_WEIGHT + indexes.size
  return weight
}
