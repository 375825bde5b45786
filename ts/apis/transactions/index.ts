import * as apis from '../../protocol/generated/apis.js'
import type { ApiHandler } from '../handler.js'
import { onFirstUse } from '../on-first-use.js'

export const TRANSACTION_HANDLERS: readonly ApiHandler<unknown, unknown>[] = [
  onFirstUse(
    apis.AddOffsetsToTxnApi,
    () => require('./add-offsets-to-txn.js').addOffsetsToTxnHandler,
  ),
  onFirstUse(
    apis.AddPartitionsToTxnApi,
    () => require('./add-partitions-to-txn.js').addPartitionsToTxnHandler,
  ),
  onFirstUse(
    apis.DescribeTransactionsApi,
    () => require('./describe-transactions.js').describeTransactionsHandler,
  ),
  onFirstUse(apis.EndTxnApi, () => require('./end-txn.js').endTxnHandler),
  onFirstUse(
    apis.ListTransactionsApi,
    () => require('./list-transactions.js').listTransactionsHandler,
  ),
]
