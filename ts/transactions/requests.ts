import type { IdentifiedPartitions, Producer, TopicPartitions } from './transaction.js'

/** How a producer names itself in each request after InitProducerId. */
export interface ProducerRequest extends Producer {
  readonly transactionalId: string
}

/** One transaction of an AddPartitionsToTxn request, in any version. */
export interface AddPartitionsRequest extends ProducerRequest {
  readonly topics: readonly IdentifiedPartitions[]
  readonly verifyOnly: boolean
  /** A partition's leader takes no answer from an earlier coordinator. */
  readonly coordinatorEpoch?: number | undefined
}

export interface AddPartitionsResult {
  /** Of every partition that is not `missing`. */
  readonly errorCode: number
  /** Those that a verification did not find in an open transaction: TRANSACTION_ABORTABLE. */
  readonly missing: readonly TopicPartitions[]
}
