import type { Producer, TopicPartitions } from './transaction.js'

/** The markers that end one transaction. They must be tried until each is written. */
export interface MarkerOrder extends Producer {
  readonly transactionalId: string
  readonly isCommit: boolean
  /** 2 if the epoch is one above that of the transaction's records, by KIP-890. */
  readonly transactionVersion: number
  /** Never empty. */
  readonly topics: readonly TopicPartitions[]
}
