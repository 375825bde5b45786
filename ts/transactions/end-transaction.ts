import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { EndTxnRequest } from '../protocol/generated/end-txn.js'
import { end } from './ending.js'
import type { Operation } from './operation.js'
import { AFTER_MARKERS } from './parked-requests.js'
import { checkOwner, findOrRefuse } from './refusals.js'
import {
  FIRST_GENERATION,
  isPrepared,
  isSameProducer,
  ownerOf,
  SECOND_GENERATION,
  type Producer,
  type Transaction,
} from './transaction.js'

/** The epoch stays, so a repeated request cannot be told from one that ends the next transaction. */
export function endInFirstGeneration(op: Operation, request: EndTxnRequest): Producer {
  const known = findOrRefuse(op.shard.state, request.transactionalId)
  checkOwner(known, request)
  if (known.status !== 'Ongoing') return confirm(known, request.committed)
  return ownerOf(end(op, known, request.committed, FIRST_GENERATION))
}

/** Each end bumps the epoch (KIP-890), so a retry shows by the epoch before. */
export function endInSecondGeneration(
  op: Operation,
  request: EndTxnRequest,
): Producer | typeof AFTER_MARKERS {
  const known = findOrRefuse(op.shard.state, request.transactionalId)
  if (known.status !== 'Empty' && isSameProducer(known.predecessor, request)) {
    // The timeout came first. Kafka Streams recovers from this code, but dies of INVALID_TXN_STATE.
    if (request.committed && known.status.endsWith('Abort')) {
      throw new ApiError(ErrorCode.PRODUCER_FENCED)
    }
    return confirm(known, request.committed)
  }
  checkOwner(known, request)
  // A producer cannot know whether its first write arrived, so it may abort what has not begun.
  if (known.status !== 'Ongoing' && request.committed) {
    throw new ApiError(ErrorCode.INVALID_TXN_STATE)
  }
  if (isPrepared(known)) return AFTER_MARKERS
  return ownerOf(end(op, known, request.committed, SECOND_GENERATION))
}

/** A retry needs no markers, any more than the first request did: the outcome is stored. */
function confirm(known: Transaction, isCommit: boolean): Producer {
  const outcome = isCommit ? 'Commit' : 'Abort'
  if (known.status.endsWith(outcome)) return ownerOf(known)
  throw new ApiError(ErrorCode.INVALID_TXN_STATE)
}
