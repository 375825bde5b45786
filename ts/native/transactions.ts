export type { AbortedTransaction, BatchTransaction } from '#addon'

/** Ends a producer's transaction in one partition. */
export interface Marker {
  readonly producerId: bigint
  readonly producerEpoch: number
  readonly coordinatorEpoch: number
  readonly isCommit: boolean
  /** From 2 on, the epoch must be above that of the open transaction (KIP-890). */
  readonly transactionVersion: number
}

/** The coordinator has confirmed that the partition is in the producer's transaction. */
export interface Verification {
  /** The log end before it was asked, in this leader epoch. A marker from there on voids it. */
  readonly verifiedFromOffset: number
  /** The coordinator had at least this epoch. A marker from a later one voids it. */
  readonly coordinatorEpoch: number
  /**
   * From 2 on, only a marker's higher epoch voids it, and a producer that the log does not know
   * must start at sequence 0.
   */
  readonly transactionVersion: number
}

export interface VerifiedProducer extends Verification {
  readonly producerId: bigint
  readonly producerEpoch: number
}
