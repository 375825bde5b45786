import { coordinatorPartition } from '../metadata/coordinator-partition.js'
import { ErrorCode } from '../protocol/errors.js'
import type { MetadataResponseTopic } from '../protocol/generated/metadata.js'

/** Enough for brokers that have just started, or a new topic, to get their leaders. */
const LEADERLESS_MS_MAX = 3000
/** Kafka creates the topic in the background, and takes well under a second. */
const MISSING_MS_MAX = 5000

/**
 * Tells a coordinator that is gone from one that moves or loads. A failover hands a partition
 * straight to another replica, so one without a leader waits for a broker to be started.
 */
export class CoordinatorWatch {
  /** Work that is under way, such as a member's, rides out a restart too. */
  wasReached = false
  #leaderlessSinceMs: number | undefined
  #missingSinceMs: number | undefined

  constructor(
    private readonly key: string,
    private readonly failure: string,
  ) {}

  /** Takes the topic that holds the coordinators' state, and throws once waiting is of no use. */
  observe({ name, errorCode, partitions }: MetadataResponseTopic): void {
    if (errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
      this.#missingSinceMs ??= performance.now()
      if (performance.now() - this.#missingSinceMs < MISSING_MS_MAX) return
      throw new Error(
        `${this.failure}: the cluster cannot create ${name}. The brokers' logs say why; ` +
          'often its replication factor is above their number.',
      )
    }
    if (partitions.length === 0) return
    const index = coordinatorPartition(this.key, partitions.length)
    const partition = partitions.find(({ partitionIndex }) => partitionIndex === index)
    if (partition === undefined || partition.leaderId >= 0) {
      this.#leaderlessSinceMs = undefined
      return
    }
    this.#leaderlessSinceMs ??= performance.now()
    if (performance.now() - this.#leaderlessSinceMs < LEADERLESS_MS_MAX) return
    throw new Error(
      `${this.failure}: ${name}-${index} has no leader. ` +
        `Its replicas are on broker ${partition.replicaNodes.join(', ')}.`,
    )
  }
}
