import { DescribeTransactionsApi } from '../../protocol/generated/apis.js'
import type {
  DescribeTransactionsRequest,
  DescribeTransactionsResponse,
  TransactionState,
} from '../../protocol/generated/describe-transactions.js'
import { undescribed } from '../../transactions/describe.js'
import type { ApiHandler } from '../handler.js'

export const describeTransactionsHandler: ApiHandler<
  DescribeTransactionsRequest,
  DescribeTransactionsResponse
> = {
  api: DescribeTransactionsApi,
  async handle({ transactionalIds }, exchange, { transactions }) {
    const describe = (transactionalId: string) =>
      transactions.ask<TransactionState>(transactionalId, {
        version: exchange.version,
        ask: (shard, call) => shard.describeTransaction(transactionalId, call),
        refusal: (errorCode) => undescribed(transactionalId, errorCode),
      })
    exchange.park()
    // Each once, or a small request could ask for a large transaction a hundred thousand times.
    const transactionStates = await Promise.all([...new Set(transactionalIds)].map(describe))
    exchange.respond({ throttleTimeMs: 0, transactionStates })
  },
}
