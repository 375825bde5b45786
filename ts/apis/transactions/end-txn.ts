import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { EndTxnApi } from '../../protocol/generated/apis.js'
import type { EndTxnRequest, EndTxnResponse } from '../../protocol/generated/end-txn.js'
import { onTransactionalId } from '../access/checks.js'
import { isAlone, refreshImage } from '../fresh-image.js'
import type { ApiHandler } from '../handler.js'

/** A producer takes these for proof that its transaction has not committed. */
const FINAL_REFUSALS: ReadonlySet<number> = new Set([
  ErrorCode.INVALID_PRODUCER_EPOCH,
  ErrorCode.INVALID_PRODUCER_ID_MAPPING,
  ErrorCode.INVALID_TXN_STATE,
  ErrorCode.PRODUCER_FENCED,
])

/**
 * Answers once the decision is committed, before its markers are written. From version 5 each end
 * gives the producer a new epoch (KIP-890).
 */
export const endTxnHandler: ApiHandler<EndTxnRequest, EndTxnResponse> = {
  api: EndTxnApi,
  access: onTransactionalId(AclOperation.WRITE, refusal),
  async handle(request, exchange, broker) {
    exchange.park()
    const leaderEpoch = () => broker.verifier.coordinatorEpochOf(request.transactionalId)
    const epoch = leaderEpoch()
    const answer = await broker.transactions.ask<EndTxnResponse>(request.transactionalId, {
      version: exchange.version,
      ask: (shard, call) => shard.endTxn(request, call),
      refusal,
    })
    if (!FINAL_REFUSALS.has(answer.errorCode) || isAlone(broker)) return exchange.respond(answer)
    // If this coordinator was deposed unawares, its successor may have committed the transaction.
    const isStillOurs = (await refreshImage(broker)) && leaderEpoch() === epoch
    exchange.respond(isStillOurs ? answer : refusal(ErrorCode.NOT_COORDINATOR))
  },
}

/** The decision may be stored whatever went wrong, so the producer must ask again and not give up. */
function refusal(code: number): EndTxnResponse {
  const errorCode =
    code === ErrorCode.UNKNOWN_SERVER_ERROR ? ErrorCode.COORDINATOR_NOT_AVAILABLE : code
  return { throttleTimeMs: 0, errorCode, producerId: -1n, producerEpoch: -1 }
}
