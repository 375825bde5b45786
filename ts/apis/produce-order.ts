// A log that has forgotten producers takes any sequence from one that it does not know. So when a
// first batch is turned away for a passing reason, the one in flight behind it must not get in:
// the retry would then be out of order for good.

import type { BatchTransaction } from '../native/transactions.js'
import type { Partition } from '../replication/partition.js'
import type { ClientConnection } from './handler.js'

interface Refusal {
  readonly batch: BatchTransaction
  /** In a later one, the retry may have gone to another broker. */
  readonly leaderEpoch: number
}

/** A client that connects anew begins with its oldest batch, so nothing outlives a connection. */
const refusals = new WeakMap<ClientConnection, WeakMap<Partition, Refusal>>()

export function noteRefusal(
  connection: ClientConnection,
  partition: Partition,
  batch: BatchTransaction,
): void {
  if (overtakesRefused(connection, partition, batch)) return
  const ofConnection = refusals.get(connection) ?? new WeakMap<Partition, Refusal>()
  ofConnection.set(partition, { batch, leaderEpoch: partition.leaderEpoch })
  refusals.set(connection, ofConnection)
}

/** For when a batch goes on to the log, which keeps the order from then on. */
export function forgetRefusal(connection: ClientConnection, partition: Partition): void {
  refusals.get(connection)?.delete(partition)
}

export function overtakesRefused(
  connection: ClientConnection,
  partition: Partition,
  batch: BatchTransaction,
): boolean {
  const refused = refusals.get(connection)?.get(partition)
  return (
    refused?.leaderEpoch === partition.leaderEpoch &&
    refused.batch.producerId === batch.producerId &&
    refused.batch.producerEpoch === batch.producerEpoch &&
    refused.batch.baseSequence < batch.baseSequence
  )
}
