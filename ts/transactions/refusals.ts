import { ApiError, ErrorCode } from '../protocol/errors.js'
import { MAX_QUOTED_ID_LENGTH } from './limits.js'
import { MAX_CLIENT_EPOCH, ownerOf, type Producer, type Transaction } from './transaction.js'
import type { ShardState } from './shard-state.js'

/** Its code tells the client nothing, and these answers have no room for a message: it is logged. */
export class LimitError extends ApiError {}

export function quote(transactionalId: string): string {
  return JSON.stringify(transactionalId.slice(0, MAX_QUOTED_ID_LENGTH))
}

export function findOrRefuse(state: ShardState, transactionalId: string): Transaction {
  if (transactionalId === '') throw new ApiError(ErrorCode.INVALID_REQUEST)
  const transaction = state.transactions.get(transactionalId)
  if (!transaction) throw new ApiError(ErrorCode.INVALID_PRODUCER_ID_MAPPING)
  return transaction
}

export function isOwner(
  transaction: Transaction,
  { producerId, producerEpoch }: Producer,
): boolean {
  const owner = ownerOf(transaction)
  return (
    producerId === owner.producerId &&
    producerEpoch === owner.producerEpoch &&
    producerEpoch <= MAX_CLIENT_EPOCH
  )
}

export function checkOwner(transaction: Transaction, producer: Producer): void {
  if (isOwner(transaction, producer)) return
  const { producerId } = producer
  const isKnown = producerId === transaction.producerId || producerId === transaction.nextProducerId
  throw new ApiError(isKnown ? ErrorCode.PRODUCER_FENCED : ErrorCode.INVALID_PRODUCER_ID_MAPPING)
}
