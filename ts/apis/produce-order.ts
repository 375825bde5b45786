// A log that has forgotten producers takes any sequence from one that it does not know. So when a
// first batch is turned away for a passing reason, the one in flight behind it must not get in:
// the retry would then be out of order for good.

import type { BatchTransaction } from '../native/transactions.js'
import type { Partition } from '../replication/partition.js'
import { ProducerNotes } from '../replication/producer-notes.js'
import type { ClientConnection } from './handler.js'

interface Refusal {
  readonly batch: BatchTransaction
  /** A client that connects anew begins with its oldest batch, so it is never held to this. */
  readonly connectionId: number
  /** In a later one, the retry may have gone to another broker. */
  readonly leaderEpoch: number
}

/** By producer id, since the retry may come on any connection. */
const refusals = new ProducerNotes<Refusal>()

export function noteRefusal(
  connection: ClientConnection,
  partition: Partition,
  batch: BatchTransaction,
): void {
  if (overtakesRefused(connection, partition, batch)) return
  const { leaderEpoch } = partition
  refusals.set(partition, batch.producerId, { batch, connectionId: connection.id, leaderEpoch })
}

/** For when a batch goes on to the log, which keeps the order from then on. */
export function forgetRefusal(partition: Partition, batch: BatchTransaction): void {
  refusals.delete(partition, batch.producerId)
}

export function overtakesRefused(
  connection: ClientConnection,
  partition: Partition,
  batch: BatchTransaction,
): boolean {
  const refused = refusals.get(partition, batch.producerId)
  return (
    refused?.connectionId === connection.id &&
    refused.leaderEpoch === partition.leaderEpoch &&
    refused.batch.producerEpoch === batch.producerEpoch &&
    refused.batch.baseSequence < batch.baseSequence
  )
}
