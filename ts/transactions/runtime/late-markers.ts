// A marker whose connection broke may still arrive, after its next attempt has been written and the
// producer has gone on. In the first generation it has the epoch of that next transaction, and would
// end it half-way. So a marker counts only in the leader epoch that it was sent for, and there only
// if no later attempt has come.

import type { Marker } from '../../native/transactions.js'
import type { Partition } from '../../replication/partition.js'
import { ProducerNotes } from '../../replication/producer-notes.js'

export interface SentMarker extends Marker {
  /** Rises with each marker that a broker sends. An operator's has none, and decodes to -1. */
  readonly attempt?: number | undefined
}

const lastMarkers = new ProducerNotes<SentMarker>()

/** Gives whether the marker may be written, and if so, turns away all earlier attempts from now on. */
export function admitMarker(
  partition: Partition,
  marker: SentMarker,
  leaderEpoch = partition.leaderEpoch,
): boolean {
  const { producerId, coordinatorEpoch, attempt = -1, transactionVersion } = marker
  if (attempt < 0 || transactionVersion >= 2) return true
  if (leaderEpoch !== partition.leaderEpoch) return false
  const last = lastMarkers.get(partition, producerId)
  if (last?.coordinatorEpoch === coordinatorEpoch && attempt <= last.attempt!) return false
  // The log fences an earlier coordinator, which must not displace what is known of the later.
  if (last !== undefined && coordinatorEpoch < last.coordinatorEpoch) return true
  lastMarkers.set(partition, producerId, marker)
  return true
}
