import { compileClientRegex } from '../coordinator/client-regex.js'
import type { ListTransactionsRequest } from '../protocol/generated/list-transactions.js'
import { STATUSES, type Transaction } from './transaction.js'

export type ListFilter = (transaction: Transaction, wallMs: number) => boolean

/** Kafka has two more names, for states that it never stores. */
const STATE_NAMES = new Set<string>([...STATUSES, 'Dead', 'PrepareEpochFence'])

/** Throws ApiError with INVALID_REGULAR_EXPRESSION. One filter serves all the shards. */
export function parseListFilter(request: ListTransactionsRequest): {
  filter: ListFilter
  unknownStateFilters: string[]
} {
  const { durationFilter, transactionalIdPattern: pattern } = request
  const states = new Set(request.stateFilters)
  const producerIds = new Set(request.producerIdFilters)
  const regex = pattern ? compileClientRegex(pattern, 'TransactionalIdPattern') : undefined
  return {
    // As in Kafka, the duration is the time since the last start, also if that one has ended.
    filter: ({ transactionalId, producerId, status, startedAtMs }, wallMs) =>
      (producerIds.size === 0 || producerIds.has(producerId)) &&
      (states.size === 0 || states.has(status)) &&
      (durationFilter < 0 || wallMs - startedAtMs > durationFilter) &&
      (regex === undefined || regex.matches(transactionalId)),
    unknownStateFilters: [...states].filter((name) => !STATE_NAMES.has(name)),
  }
}
