import { quoted } from '../logging/printable.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { MetadataResponsePartition } from '../protocol/generated/metadata.js'
import { ZERO_UUID } from '../protocol/uuid.js'
import type { ClusterClient } from './cluster-client.js'
import type { Connection } from './connection.js'
import { isPassing, NotFoundError } from './errors.js'

/** How soon new partitions are noticed. */
export const METADATA_MAX_AGE_MS = 5000

const NO_LEADER = -1

/** Which broker leads each partition of one topic, as last heard. */
export class TopicLeaders {
  readonly name: string
  readonly #client: ClusterClient
  readonly #partitions = new Map<number, MetadataResponsePartition>()
  #topicId = ZERO_UUID
  #askedAtMs = 0

  /** Throws NotFoundError for a missing topic, and creates none. */
  static async open(client: ClusterClient, name: string): Promise<TopicLeaders> {
    const leaders = new TopicLeaders(client, name)
    await client.retrying(() => leaders.#load())
    return leaders
  }

  private constructor(client: ClusterClient, name: string) {
    this.#client = client
    this.name = name
  }

  get topicId(): string {
    return this.#topicId
  }

  get partitionCount(): number {
    return this.#partitions.size
  }

  get isStale(): boolean {
    return performance.now() - this.#askedAtMs > METADATA_MAX_AGE_MS
  }

  /** Throws NotFoundError. */
  checkPartition(partition: number): void {
    if (this.#partitions.has(partition)) return
    const last = this.partitionCount - 1
    const those = last === 0 ? 'only partition 0' : `partitions 0 to ${last}`
    throw new NotFoundError(`The topic ${quoted(this.name)} has ${those}, and no ${partition}.`)
  }

  hasLeader(partition: number): boolean {
    return this.#leaderOf(partition) !== NO_LEADER
  }

  epochOf(partition: number): number {
    return this.#partitions.get(partition)?.leaderEpoch ?? -1
  }

  /** Those without a leader come under one id too, whose `connection` fails. */
  byLeader<Item extends { readonly partition: number }>(
    items: Iterable<Item>,
  ): Map<number, Item[]> {
    const groups = new Map<number, Item[]>()
    for (const item of items) {
      const leaderId = this.#leaderOf(item.partition)
      const group = groups.get(leaderId)
      if (group === undefined) groups.set(leaderId, [item])
      else group.push(item)
    }
    return groups
  }

  async connection(leaderId: number, lane: string): Promise<Connection> {
    if (leaderId !== NO_LEADER) return this.#client.broker(leaderId, lane)
    const message = `A partition of ${quoted(this.name)} has no leader`
    throw new ApiError(ErrorCode.LEADER_NOT_AVAILABLE, message)
  }

  /** Keeps what it knows if no broker answers. Throws if the topic has been deleted. */
  async refresh(): Promise<void> {
    try {
      await this.#load()
    } catch (cause) {
      if (isPassing(cause)) return
      if (!(cause instanceof NotFoundError)) throw cause
      throw new NotFoundError(`The topic ${quoted(this.name)} has been deleted.`, { cause })
    }
  }

  #leaderOf(partition: number): number {
    return this.#partitions.get(partition)?.leaderId ?? NO_LEADER
  }

  async #load(): Promise<void> {
    this.#askedAtMs = performance.now()
    const [topic] = (await this.#client.metadata([this.name])).topics
    // Offsets and sequence numbers mean nothing in another topic of the same name.
    if (topic === undefined || (this.#topicId !== ZERO_UUID && topic.topicId !== this.#topicId)) {
      throw await this.#client.noTopic(this.name)
    }
    this.#topicId = topic.topicId
    for (const partition of topic.partitions) {
      // The broker that answered may lag behind one that answered earlier.
      if (partition.leaderEpoch < this.epochOf(partition.partitionIndex)) continue
      this.#partitions.set(partition.partitionIndex, partition)
    }
  }
}
