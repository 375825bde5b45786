// The two phases of a transaction's end. Once the first record is committed the outcome is final:
// whichever coordinator finds it sends the markers, and then writes the second.

import type { MarkerOrder } from './marker-order.js'
import type { Operation } from './operation.js'
import {
  changed,
  FIRST_GENERATION,
  listPartitions,
  MAX_CLIENT_EPOCH,
  NO_PARTITIONS,
  ownerOf,
  SECOND_GENERATION,
  type Transaction,
} from './transaction.js'

/** Owns the deadline of each ongoing transaction, which is named by its transactional id. */
export const TIMEOUTS = {}

/** As its producer asks. Gives the transaction as prepared. */
export function end(
  op: Operation,
  transaction: Transaction,
  isCommit: boolean,
  transactionVersion: number,
): Transaction {
  const next =
    transactionVersion === SECOND_GENERATION ? bumped(op, transaction, true) : transaction
  return prepare(op, changed(next, { transactionVersion }), isCommit)
}

/**
 * Aborts with a higher epoch, so that every partition refuses what the producer still sends.
 * With `mayResume`, InitProducerId will give that producer the new epoch.
 */
export function abortAndFence(op: Operation, transaction: Transaction, mayResume: boolean): void {
  const isSecond = op.shard.settings.transactionVersion >= SECOND_GENERATION
  const transactionVersion = isSecond ? SECOND_GENERATION : FIRST_GENERATION
  prepare(op, changed(bumped(op, transaction, mayResume), { transactionVersion }), false)
}

/** The order waits, like a reply, until the prepared record is committed. */
export function orderMarkers(op: Operation, prepared: Transaction): void {
  if (prepared.partitions.size === 0) return complete(op, prepared)
  const order: MarkerOrder = {
    transactionalId: prepared.transactionalId,
    producerId: prepared.producerId,
    producerEpoch: prepared.producerEpoch,
    isCommit: prepared.status === 'PrepareCommit',
    transactionVersion: prepared.transactionVersion,
    topics: listPartitions(prepared),
  }
  op.shard.orders.set(order.transactionalId, order)
  op.reply(op.shard.markers, order)
}

export function complete(op: Operation, prepared: Transaction): void {
  const { transactionalId } = prepared
  const { producerId, producerEpoch } = ownerOf(prepared)
  op.write(
    changed(prepared, {
      producerId,
      producerEpoch,
      status: prepared.status === 'PrepareCommit' ? 'CompleteCommit' : 'CompleteAbort',
      partitions: NO_PARTITIONS,
      updatedAtMs: op.now.wallMs,
      nextProducerId: undefined,
    }),
  )
  for (const retry of op.shard.parked.takeAll(transactionalId)) retry(op)
}

function bumped(op: Operation, transaction: Transaction, mayResume: boolean): Transaction {
  const { producerId, producerEpoch } = transaction
  const needsNewId = mayResume && producerEpoch >= MAX_CLIENT_EPOCH
  return changed(transaction, {
    producerEpoch: producerEpoch + 1,
    predecessor: mayResume ? { producerId, producerEpoch } : undefined,
    nextProducerId: needsNewId ? op.newProducerId() : undefined,
  })
}

function prepare(op: Operation, transaction: Transaction, isCommit: boolean): Transaction {
  const prepared = changed(transaction, {
    status: isCommit ? 'PrepareCommit' : 'PrepareAbort',
    startedAtMs: transaction.status === 'Ongoing' ? transaction.startedAtMs : op.now.wallMs,
    updatedAtMs: op.now.wallMs,
  })
  op.write(prepared)
  op.shard.deadlines.cancel(TIMEOUTS, prepared.transactionalId)
  orderMarkers(op, prepared)
  return prepared
}
