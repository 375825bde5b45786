import { GROUP_METADATA_TOPIC } from '../../metadata/topic-name.js'
import type { Marker } from '../../native/transactions.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { WritableTxnMarkerTopicResult } from '../../protocol/generated/write-txn-markers.js'
import { InternalLog } from '../../replication/internal-log.js'
import { unfenced } from '../../replication/partition.js'
import type { ReplicaManager } from '../../replication/replica-manager.js'
import type { IdentifiedPartitions } from '../transaction.js'
import { admitMarker, type SentMarker } from './late-markers.js'
import { isMeant } from './topic-identity.js'

/** A marker's sender does not know these. It retries on NOT_LEADER_OR_FOLLOWER. */
const GROUP_COORDINATOR_ERRORS: ReadonlySet<number> = new Set([
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.NOT_COORDINATOR,
])

/** The group coordinator, which writes the markers of its own partitions. */
export interface OffsetsCoordinator {
  completeTransaction(partitionIndex: number, marker: Marker): Promise<number>
}

export interface MarkerTarget extends IdentifiedPartitions {
  /** Of each of `partitions`, as the coordinator knew them. An operator gives none. */
  readonly leaderEpochs?: readonly number[] | undefined
}

/** Ends transactions in the partitions that this broker leads. */
export class MarkerWriter {
  constructor(
    private readonly replicas: ReplicaManager,
    private readonly groups: OffsetsCoordinator,
  ) {}

  /** Gives a code for each partition: NONE once its marker is committed. Every wait is bounded. */
  write(
    marker: SentMarker,
    topics: readonly MarkerTarget[],
  ): Promise<WritableTxnMarkerTopicResult[]> {
    return Promise.all(
      topics.map(async (target) => {
        const { name, partitions, leaderEpochs } = target
        const epochs = new Map(partitions.map((index, place) => [index, leaderEpochs?.[place]]))
        const results = [...epochs].map(async ([partitionIndex, leaderEpoch]) => ({
          partitionIndex,
          errorCode: await this.writeOne(marker, target, partitionIndex, leaderEpoch),
        }))
        return { name, partitions: await Promise.all(results) }
      }),
    )
  }

  private async writeOne(
    marker: SentMarker,
    target: MarkerTarget,
    index: number,
    leaderEpoch: number | undefined,
  ): Promise<number> {
    if (marker.producerId < 0n || marker.producerEpoch < 0) return ErrorCode.INVALID_REQUEST
    const { name } = target
    const topic = this.replicas.topicByName(name)
    // As in Kafka, also for a partition that exists on other brokers only.
    if (topic?.partitions[index] === undefined) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    if (!isMeant(topic.image, target)) return ErrorCode.UNKNOWN_TOPIC_ID
    const partition = topic.leader(index)
    if (typeof partition === 'number') return partition
    if (!admitMarker(partition, marker, leaderEpoch)) return ErrorCode.NOT_LEADER_OR_FOLLOWER
    if (name === GROUP_METADATA_TOPIC) {
      const errorCode = await this.groups.completeTransaction(index, marker)
      return GROUP_COORDINATOR_ERRORS.has(errorCode) ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode
    }
    try {
      const log = new InternalLog(partition, this.replicas.purgatory)
      await log.committed(await log.writeMarker(marker))
      return ErrorCode.NONE
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      return unfenced(error.code)
    }
  }
}
