import { GROUP_METADATA_TOPIC } from '../../metadata/topic-name.js'
import type { Marker } from '../../native/transactions.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { AddPartitionsToTxnTopic } from '../../protocol/generated/add-partitions-to-txn.js'
import type { WritableTxnMarkerTopicResult } from '../../protocol/generated/write-txn-markers.js'
import { InternalLog } from '../../replication/internal-log.js'
import { unfenced } from '../../replication/partition.js'
import type { ReplicaManager } from '../../replication/replica-manager.js'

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

/** Ends transactions in the partitions that this broker leads. */
export class MarkerWriter {
  constructor(
    private readonly replicas: ReplicaManager,
    private readonly groups: OffsetsCoordinator,
  ) {}

  /** Gives a code for each partition: NONE once its marker is committed. Every wait is bounded. */
  write(
    marker: Marker,
    topics: readonly AddPartitionsToTxnTopic[],
  ): Promise<WritableTxnMarkerTopicResult[]> {
    return Promise.all(
      topics.map(async ({ name, partitions }) => {
        const results = [...new Set(partitions)].map(async (partitionIndex) => ({
          partitionIndex,
          errorCode: await this.writeOne(marker, name, partitionIndex),
        }))
        return { name, partitions: await Promise.all(results) }
      }),
    )
  }

  private async writeOne(marker: Marker, name: string, index: number): Promise<number> {
    if (marker.producerId < 0n || marker.producerEpoch < 0) return ErrorCode.INVALID_REQUEST
    const topic = this.replicas.topicByName(name)
    // As in Kafka, also for a partition that exists on other brokers only.
    if (topic?.partitions[index] === undefined) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    if (name === GROUP_METADATA_TOPIC) {
      const errorCode = await this.groups.completeTransaction(index, marker)
      return GROUP_COORDINATOR_ERRORS.has(errorCode) ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode
    }
    const partition = topic.leader(index)
    if (typeof partition === 'number') return partition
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
