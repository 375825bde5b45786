import { setImmediate } from 'node:timers/promises'

import type { BrokerConfig } from '../../config/broker-config.js'
import { coordinatorPartition } from '../../metadata/coordinator-partition.js'
import type { MetadataImage, TopicImage } from '../../metadata/image.js'
import type { MetadataPublisher } from '../../metadata/publisher.js'
import { GROUP_METADATA_TOPIC } from '../../metadata/topic-name.js'
import { ErrorCode } from '../../protocol/errors.js'
import { MemberBudget } from '../member-budget.js'
import type { ShardState } from '../shard-state.js'
import type { Operation } from './operation.js'
import type { CoordinatorServices, PartitionCoordinator } from './partition-coordinator.js'
import { groupSettingsOf } from './settings.js'

/** After this long, requests get their turn. */
const MAX_TURN_MS = 5

export interface GroupCoordinatorOptions extends Omit<CoordinatorServices, 'settings' | 'budget'> {
  readonly config: BrokerConfig
}

/** Coordinates the groups of the offsets partitions that this broker leads. */
export class GroupCoordinator implements MetadataPublisher {
  private readonly nodeId: number
  private readonly services: CoordinatorServices
  private readonly partitions = new Map<number, PartitionCoordinator>()
  private topic: TopicImage | undefined
  private isClosed = false

  constructor({ config, ...services }: GroupCoordinatorOptions) {
    this.nodeId = config.nodeId
    this.services = { ...services, settings: groupSettingsOf(config), budget: new MemberBudget() }
  }

  /** The offsets partitions that may have groups here. */
  get occupiedPartitions(): number[] {
    return [...this.partitions].filter(([, { isVacant }]) => !isVacant).map(([index]) => index)
  }

  /** For metrics alone: these may be ahead of what is committed, so no client is answered from them. */
  get loadedShards(): ShardState[] {
    return [...this.partitions.values()].flatMap(({ shardState }) => shardState ?? [])
  }

  run<Response>(groupId: string, operation: Operation<Response>): void {
    if (this.topic === undefined) return operation.fail(ErrorCode.COORDINATOR_NOT_AVAILABLE)
    this.runAt(coordinatorPartition(groupId, this.topic.partitions.length), operation)
  }

  runAt<Response>(index: number, operation: Operation<Response>): void {
    const partition = this.partitions.get(index)
    if (partition) partition.run(operation)
    else operation.fail(ErrorCode.NOT_COORDINATOR)
  }

  /** Does not wait for loads: a large log must hold up neither the start nor other topics. */
  async publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): Promise<void> {
    if (this.isClosed) return
    const topic = image.topicByName(GROUP_METADATA_TOPIC)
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
      // Loaded here, so that a broker without groups starts sooner.
      const {
        PartitionCoordinator,
      }: typeof import('./partition-coordinator.js') = require('./partition-coordinator.js')
      this.partitions.set(
        index,
        new PartitionCoordinator(this.services, index, leaderEpoch, image, lastWrite),
      )
    }
  }

  private closePartitions(): void {
    for (const partition of this.partitions.values()) void partition.close()
    this.partitions.clear()
  }
}
