import { ApiError, ErrorCode } from '../protocol/errors.js'
import { MAX_CLIENT_EPOCH, ownerOf, type Producer, type Transaction } from './transaction.js'
import type { ShardState } from './shard-state.js'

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
