import { AclOperation, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { DescribeTransactionsApi } from '../../protocol/generated/apis.js'
import type {
  DescribeTransactionsRequest,
  DescribeTransactionsResponse,
  TransactionState,
} from '../../protocol/generated/describe-transactions.js'
import { undescribed } from '../../transactions/describe.js'
import { inOrder, itemByItem, showing } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'

export const describeTransactionsHandler: ApiHandler<
  DescribeTransactionsRequest,
  DescribeTransactionsResponse
> = {
  api: DescribeTransactionsApi,
  access: inOrder(
    itemByItem('transactionalIds', 'transactionStates', (id, caller) =>
      caller.may(AclOperation.DESCRIBE, ResourceType.TRANSACTIONAL_ID, id)
        ? undefined
        : undescribed(id, ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED),
    ),
    showing((response, caller) => ({
      ...response,
      transactionStates: response.transactionStates.map((state) => ({
        ...state,
        topics: state.topics.filter(({ topic }) => caller.hasOnTopic(AclOperation.DESCRIBE, topic)),
      })),
    })),
  ),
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
