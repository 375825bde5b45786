import { ErrorCode } from '../protocol/errors.js'
import type { TransactionState as Described } from '../protocol/generated/describe-transactions.js'
import type { TransactionState as Listed } from '../protocol/generated/list-transactions.js'
import type { ListFilter } from './list-filter.js'
import type { ShardState } from './shard-state.js'
import { listPartitions } from './transaction.js'

export function describeTransaction(state: ShardState, transactionalId: string): Described {
  if (transactionalId === '') return undescribed(transactionalId, ErrorCode.INVALID_REQUEST)
  const transaction = state.transactions.get(transactionalId)
  if (!transaction) return undescribed(transactionalId, ErrorCode.TRANSACTIONAL_ID_NOT_FOUND)
  return {
    errorCode: ErrorCode.NONE,
    transactionalId,
    transactionState: transaction.status,
    transactionTimeoutMs: transaction.timeoutMs,
    transactionStartTimeMs: transaction.startedAtMs,
    producerId: transaction.producerId,
    producerEpoch: transaction.producerEpoch,
    topics: listPartitions(transaction).map(({ name, partitions }) => ({
      topic: name,
      partitions,
    })),
  }
}

/** The zeros are Kafka's. */
export function undescribed(transactionalId: string, errorCode: number): Described {
  return {
    errorCode,
    transactionalId,
    transactionState: '',
    transactionTimeoutMs: 0,
    transactionStartTimeMs: 0,
    producerId: 0n,
    producerEpoch: 0,
    topics: [],
  }
}

export function listTransactions(state: ShardState, filter: ListFilter, wallMs: number): Listed[] {
  const listed: Listed[] = []
  for (const transaction of state.transactions.values()) {
    if (!filter(transaction, wallMs)) continue
    const { transactionalId, producerId, status } = transaction
    listed.push({ transactionalId, producerId, transactionState: status })
  }
  return listed
}
