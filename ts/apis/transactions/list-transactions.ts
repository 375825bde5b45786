import { AclOperation, ResourceType } from '../../protocol/acl.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import { ListTransactionsApi } from '../../protocol/generated/apis.js'
import type {
  ListTransactionsRequest,
  ListTransactionsResponse,
  TransactionState,
} from '../../protocol/generated/list-transactions.js'
import { keepMatching, parseListFilter } from '../../transactions/list-filter.js'
import { showing } from '../access/checks.js'
import type { ApiHandler, BrokerContext } from '../handler.js'

/** Lists the transactional ids that this broker coordinates. A client asks every broker. */
export const listTransactionsHandler: ApiHandler<
  ListTransactionsRequest,
  ListTransactionsResponse
> = {
  api: ListTransactionsApi,
  access: showing((response, caller) => ({
    ...response,
    transactionStates: response.transactionStates.filter(({ transactionalId }) =>
      caller.has(AclOperation.DESCRIBE, ResourceType.TRANSACTIONAL_ID, transactionalId),
    ),
  })),
  async handle(request, exchange, broker) {
    const leaving = new AbortController()
    exchange.park(() => leaving.abort(new ApiError(ErrorCode.COORDINATOR_NOT_AVAILABLE)))
    const listed = list(request, exchange.version, broker, leaving.signal)
    const answer = await listed.catch((error: unknown) => {
      if (error instanceof ApiError) return refusal(error.code)
      throw error
    })
    exchange.respond(answer)
  },
}

async function list(
  request: ListTransactionsRequest,
  version: number,
  { transactions, clock }: BrokerContext,
  signal: AbortSignal,
): Promise<ListTransactionsResponse> {
  const { filter, regex, unknownStateFilters } = parseListFilter(request)
  let firstError: number = ErrorCode.NONE
  const lists = await transactions.askAll<TransactionState[]>({
    version,
    ask: (shard, call) => shard.listTransactions(filter, call),
    refusal(errorCode) {
      // The transactions of a partition that has moved are for its new leader to list.
      if (errorCode !== ErrorCode.NOT_COORDINATOR) firstError ||= errorCode
      return []
    },
  })
  if (firstError !== ErrorCode.NONE) return refusal(firstError)
  const all = lists.flat()
  const transactionStates = regex ? await keepMatching(all, regex, clock, signal) : all
  return { ...refusal(ErrorCode.NONE), unknownStateFilters, transactionStates }
}

function refusal(errorCode: number): ListTransactionsResponse {
  return { throttleTimeMs: 0, errorCode, unknownStateFilters: [], transactionStates: [] }
}
