import { LimitError } from '../coordinator/errors.js'
import { quoted } from '../logging/printable.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { InitProducerIdRequest } from '../protocol/generated/init-producer-id.js'
import { abortAndFence } from './ending.js'
import { makeRoomFor } from './id-expiry.js'
import { MAX_ID_BYTES } from './limits.js'
import type { Operation } from './operation.js'
import { AFTER_MARKERS } from './parked-requests.js'
import { isOwner } from './refusals.js'
import {
  FIRST_GENERATION,
  isPrepared,
  isSameProducer,
  MAX_CLIENT_EPOCH,
  NO_PARTITIONS,
  NO_PRODUCER,
  ownerOf,
  type Producer,
  type Transaction,
} from './transaction.js'

/**
 * A new instance of a producer names no epoch, and fences every earlier one. One that names its epoch
 * wants the next, to go on after an error (KIP-360), and must not take the id back from a newer one.
 */
export function initProducer(
  op: Operation,
  request: InitProducerIdRequest,
): Producer | typeof AFTER_MARKERS {
  const transactionalId = checkRequest(op, request)
  const { producerId, producerEpoch } = request
  const claimed = producerId === NO_PRODUCER.producerId ? undefined : { producerId, producerEpoch }
  const known = op.shard.state.transactions.get(transactionalId)
  const isRetry = claimed !== undefined && isSameProducer(known?.predecessor, claimed)

  if (known && claimed && !isRetry && !isOwner(known, claimed)) {
    throw new ApiError(ErrorCode.PRODUCER_FENCED)
  }
  if (known && isPrepared(known)) return AFTER_MARKERS
  if (known?.status === 'Ongoing') {
    abortAndFence(op, known, claimed !== undefined)
    op.note(`The transaction of ${quoted(transactionalId)} is aborted: its producer starts anew.`)
    return initProducer(op, request)
  }
  if (!known) makeRoomFor(op, transactionalId)
  const producer = known && isRetry ? ownerOf(known) : nextProducer(op, known)
  op.write({
    transactionalId,
    ...producer,
    status: 'Empty',
    timeoutMs: request.transactionTimeoutMs,
    partitions: NO_PARTITIONS,
    startedAtMs: -1,
    updatedAtMs: op.now.wallMs,
    transactionVersion: known?.transactionVersion ?? FIRST_GENERATION,
    predecessor: claimed,
    nextProducerId: undefined,
  })
  return producer
}

/** Gives the transactional id. */
function checkRequest(op: Operation, request: InitProducerIdRequest): string {
  const { transactionalId, transactionTimeoutMs, producerId, producerEpoch } = request
  const isHalfGiven =
    (producerId === NO_PRODUCER.producerId) !== (producerEpoch === NO_PRODUCER.producerEpoch)
  if (!transactionalId || isHalfGiven) throw new ApiError(ErrorCode.INVALID_REQUEST)
  if (Buffer.byteLength(transactionalId) > MAX_ID_BYTES) {
    throw new LimitError(
      ErrorCode.INVALID_REQUEST,
      `The transactional id that starts ${quoted(transactionalId)} has over ${MAX_ID_BYTES} bytes.`,
    )
  }
  if (transactionTimeoutMs <= 0 || transactionTimeoutMs > op.shard.settings.maxTimeoutMs) {
    throw new ApiError(ErrorCode.INVALID_TRANSACTION_TIMEOUT)
  }
  return transactionalId
}

function nextProducer(op: Operation, known: Transaction | undefined): Producer {
  if (!known || known.producerEpoch >= MAX_CLIENT_EPOCH) {
    return { producerId: op.newProducerId(), producerEpoch: 0 }
  }
  return { producerId: known.producerId, producerEpoch: known.producerEpoch + 1 }
}
