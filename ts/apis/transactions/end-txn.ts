import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { EndTxnApi } from '../../protocol/generated/apis.js'
import type { EndTxnRequest, EndTxnResponse } from '../../protocol/generated/end-txn.js'
import { onTransactionalId } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'

/**
 * Answers once the decision is committed, before its markers are written. From version 5 each end
 * gives the producer a new epoch (KIP-890).
 */
export const endTxnHandler: ApiHandler<EndTxnRequest, EndTxnResponse> = {
  api: EndTxnApi,
  access: onTransactionalId(AclOperation.WRITE, refusal),
  async handle(request, exchange, { transactions }) {
    exchange.park()
    const answer = await transactions.ask<EndTxnResponse>(request.transactionalId, {
      version: exchange.version,
      ask: (shard, call) => shard.endTxn(request, call),
      refusal,
    })
    exchange.respond(answer)
  },
}

/** The decision may be stored whatever went wrong, so the producer must ask again and not give up. */
function refusal(code: number): EndTxnResponse {
  const errorCode =
    code === ErrorCode.UNKNOWN_SERVER_ERROR ? ErrorCode.COORDINATOR_NOT_AVAILABLE : code
  return { throttleTimeMs: 0, errorCode, producerId: -1n, producerEpoch: -1 }
}
