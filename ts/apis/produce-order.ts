// A log that has forgotten producers takes any sequence from one that it does not know. So when a
// first batch is turned away for a passing reason, the one in flight behind it must not get in:
// the retry would then be out of order for good.

import type { BatchTransaction } from '../native/transactions.js'
import type { Partition } from '../replication/partition.js'
import type { ClientConnection } from './handler.js'

/** Only a producer that never retries leaves one behind. Beyond this, the oldest is forgotten. */
const MAX_REFUSALS_PER_PARTITION = 1000

interface Refusal {
  readonly batch: BatchTransaction
  /** A client that connects anew begins with its oldest batch, so it is never held to this. */
  readonly connectionId: number
  /** In a later one, the retry may have gone to another broker. */
  readonly leaderEpoch: number
}

/** By producer id, since the retry may come on any connection. */
const refusals = new WeakMap<Partition, Map<bigint, Refusal>>()

export function noteRefusal(
  connection: ClientConnection,
  partition: Partition,
  batch: BatchTransaction,
): void {
  if (overtakesRefused(connection, partition, batch)) return
  const byProducer = refusals.get(partition) ?? new Map<bigint, Refusal>()
  refusals.set(partition, byProducer)
  const { leaderEpoch } = partition
  byProducer.delete(batch.producerId)
  byProducer.set(batch.producerId, { batch, connectionId: connection.id, leaderEpoch })
  if (byProducer.size > MAX_REFUSALS_PER_PARTITION)
    byProducer.delete(byProducer.keys().next().value!)
}

/** For when a batch goes on to the log, which keeps the order from then on. */
export function forgetRefusal(partition: Partition, batch: BatchTransaction): void {
  refusals.get(partition)?.delete(batch.producerId)
}

export function overtakesRefused(
  connection: ClientConnection,
  partition: Partition,
  batch: BatchTransaction,
): boolean {
  const refused = refusals.get(partition)?.get(batch.producerId)
  return (
    refused?.connectionId === connection.id &&
    refused.leaderEpoch === partition.leaderEpoch &&
    refused.batch.producerEpoch === batch.producerEpoch &&
    refused.batch.baseSequence < batch.baseSequence
  )
}
