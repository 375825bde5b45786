import { coordinatorPartition } from '../metadata/coordinator-partition.js'
import type { MetadataResponseTopic } from '../protocol/generated/metadata.js'

/** Enough for brokers that have just started, or a new topic, to get their leaders. */
const LEADERLESS_MS_MAX = 3000

/**
 * Tells a coordinator that is gone from one that moves or loads. A failover hands a partition
 * straight to another replica, so one without a leader waits for a broker to be started.
 */
export class CoordinatorWatch {
  /** Work that is under way, such as a member's, rides out a restart too. */
  wasReached = false
  #leaderlessSinceMs: number | undefined

  constructor(
    private readonly key: string,
    private readonly failure: string,
  ) {}

  /** Takes the topic that holds the coordinators' state, and throws once waiting is of no use. */
  observe({ name, partitions }: MetadataResponseTopic): void {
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
