import { setImmediate } from 'node:timers/promises'

import { coordinatorPartition } from '../metadata/coordinator-partition.js'
import type { MetadataImage, TopicImage } from '../metadata/image.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import { ErrorCode } from '../protocol/errors.js'
import type { Operation } from './operation.js'
import type { Now, Outcome } from './outcome.js'
import type { CoordinatorServices, PartitionCoordinator } from './partition-coordinator.js'
import type { Shard, ShardKind } from './shard.js'

/** After this long, requests get their turn. */
const MAX_TURN_MS = 5

/** Runs a shard for each partition of an internal topic that this broker leads. */
export class Coordinator<S extends Shard> implements MetadataPublisher {
  private readonly partitions = new Map<number, PartitionCoordinator<S>>()
  private topic: TopicImage | undefined
  private isClosed = false

  constructor(
    private readonly kind: ShardKind<S>,
    private readonly nodeId: number,
    private readonly services: CoordinatorServices,
  ) {}

  /** The partitions whose shards may hold something here. */
  get occupiedPartitions(): number[] {
    return [...this.partitions].filter(([, { isVacant }]) => !isVacant).map(([index]) => index)
  }

  /** For metrics alone: these may be ahead of what is committed, so no client is answered from them. */
  get shards(): S[] {
    return [...this.partitions.values()].flatMap(({ shard }) => shard ?? [])
  }

  run<Response>(key: string, operation: Operation<S, Response>): void {
    if (this.topic === undefined) return operation.fail(ErrorCode.COORDINATOR_NOT_AVAILABLE)
    this.runAt(coordinatorPartition(key, this.topic.partitions.length), operation)
  }

  runAt<Response>(index: number, operation: Operation<S, Response>): void {
    const partition = this.partitions.get(index)
    if (partition) partition.run(operation)
    else operation.fail(ErrorCode.NOT_COORDINATOR)
  }

  /** Tells a shard of something that is no request, unless it has been dropped since. */
  notify(index: number, shard: S, event: (now: Now) => Outcome): void {
    this.partitions.get(index)?.notify(shard, event)
  }

  /** Likewise for every shard that is loaded. */
  notifyAll(event: (shard: S, now: Now) => Outcome): void {
    for (const partition of this.partitions.values()) {
      const { shard } = partition
      if (shard) partition.notify(shard, (now) => event(shard, now))
    }
  }

  /** Does not wait for loads: a large log must hold up neither the start nor other topics. */
  async publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): Promise<void> {
    if (this.isClosed) return
    const topic = image.topicByName(this.kind.topic)
    if (topic !== this.topic) this.followLeadership(topic, image)
    const { clock } = this.services
    let turnEndMs = clock.monotonicMs() + MAX_TURN_MS
    for (const partition of this.partitions.values()) {
      partition.publish(image, changedTopicIds)
      if (clock.monotonicMs() < turnEndMs) continue
      await setImmediate()
      turnEndMs = clock.monotonicMs() + MAX_TURN_MS
    }
  }

  /** Ends loads and timers, and starts no further write. */
  close(): void {
    this.isClosed = true
    this.closePartitions()
  }

  private followLeadership(topic: TopicImage | undefined, image: MetadataImage): void {
    if (topic?.id !== this.topic?.id) this.closePartitions()
    this.topic = topic
    for (const [index, { leader, leaderEpoch }] of topic?.partitions.entries() ?? []) {
      const known = this.partitions.get(index)
      if (leader === this.nodeId && known?.leaderEpoch === leaderEpoch) continue
      const lastWrite = known?.close()
      this.partitions.delete(index)
      if (leader !== this.nodeId) continue
      // Loaded here, so that a broker without the topic starts sooner.
      const {
        PartitionCoordinator,
      }: typeof import('./partition-coordinator.js') = require('./partition-coordinator.js')
      this.partitions.set(
        index,
        new PartitionCoordinator(this.kind, this.services, index, leaderEpoch, image, lastWrite),
      )
    }
  }

  private closePartitions(): void {
    for (const partition of this.partitions.values()) void partition.close()
    this.partitions.clear()
  }
}
