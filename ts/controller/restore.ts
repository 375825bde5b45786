import { MetadataDelta } from '../metadata/delta.js'
import { type MetadataImage, NO_CONTROLLER, NO_LEADER } from '../metadata/image.js'
import type { MetadataRecord } from '../metadata/records.js'

// The margins are far more than a cluster uses between two snapshots, and leave room for about
// 2,000 restores in a 32-bit epoch.
const OFFSET_MARGIN = 1_000_000_000
const EPOCH_MARGIN = 1_000_000
const PRODUCER_ID_MARGIN = 1_000_000_000_000n

/** No broker has it, and no clean-shutdown marker names it. */
const VOID_BROKER_EPOCH = -2

/**
 * The image with which a store that lost its data starts again. The one given may be stale: its
 * epochs and producer ids may have been passed, and its ISRs prove nothing. So all counters jump,
 * every broker must register anew, and each partition waits for its replicas' longest log.
 */
export function restoredImage(image: MetadataImage): MetadataImage {
  const records: MetadataRecord[] = [
    { type: 'controller', id: NO_CONTROLLER },
    { type: 'producerIds', nextProducerId: String(image.nextProducerId + PRODUCER_ID_MARGIN) },
  ]
  for (const broker of image.brokers.values()) {
    const ended = { epoch: VOID_BROKER_EPOCH, incarnationId: '', fenced: true }
    records.push({ type: 'broker', broker: { ...broker, ...ended } })
  }
  for (const { id: topicId, partitions } of image.topics()) {
    partitions.forEach(({ elr: _elr, lastComplete: _last, logEnds: _ends, ...kept }, index) => {
      const state = {
        ...kept,
        leader: NO_LEADER,
        leaderEpoch: kept.leaderEpoch + EPOCH_MARGIN,
        partitionEpoch: kept.partitionEpoch + EPOCH_MARGIN,
        isr: [],
        lastKnownElr: kept.replicas,
      }
      records.push({ type: 'partition', topicId, index, state })
    })
  }
  return new MetadataDelta(image).replay(records).apply(image.offset + OFFSET_MARGIN)
}
