import { ApiError, ErrorCode } from '../../protocol/errors.js'
import { ListTransactionsApi } from '../../protocol/generated/apis.js'
import type {
  ListTransactionsRequest,
  ListTransactionsResponse,
  TransactionState,
} from '../../protocol/generated/list-transactions.js'
import { parseListFilter } from '../../transactions/list-filter.js'
import type { TransactionCoordinator } from '../../transactions/runtime/transaction-coordinator.js'
import type { ApiHandler } from '../handler.js'

/** Lists the transactional ids that this broker coordinates. A client asks every broker. */
export const listTransactionsHandler: ApiHandler<
  ListTransactionsRequest,
  ListTransactionsResponse
> = {
  api: ListTransactionsApi,
  async handle(request, exchange, { transactions }) {
    exchange.park()
    const answer = await list(request, exchange.version, transactions).catch((error: unknown) => {
      if (error instanceof ApiError) return refusal(error.code)
      throw error
    })
    exchange.respond(answer)
  },
}

async function list(
  request: ListTransactionsRequest,
  version: number,
  coordinator: TransactionCoordinator,
): Promise<ListTransactionsResponse> {
  const { filter, unknownStateFilters } = parseListFilter(request)
  let firstError: number = ErrorCode.NONE
  const lists = await coordinator.askAll<TransactionState[]>({
    version,
    ask: (shard, call) => shard.listTransactions(filter, call),
    refusal(errorCode) {
      // The transactions of a partition that has moved are for its new leader to list.
      if (errorCode !== ErrorCode.NOT_COORDINATOR) firstError ||= errorCode
      return []
    },
  })
  if (firstError !== ErrorCode.NONE) return refusal(firstError)
  return { ...refusal(ErrorCode.NONE), unknownStateFilters, transactionStates: lists.flat() }
}

function refusal(errorCode: number): ListTransactionsResponse {
  return { throttleTimeMs: 0, errorCode, unknownStateFilters: [], transactionStates: [] }
}
