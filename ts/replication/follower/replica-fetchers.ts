import { type MetadataImage, NO_LEADER, type PartitionImage } from '../../metadata/image.js'
import type { LocalTopic } from '../local-topic.js'
import type { Partition } from '../partition.js'
import type { Following } from './following.js'
import type { FetcherServices, ReplicaFetcher } from './replica-fetcher.js'

interface Role {
  readonly following: Following
  readonly fetcher: ReplicaFetcher
}

/**
 * The replicas that this broker does not lead, each with the fetcher of its leader. The code for
 * both loads with the first of them, which a lone node never has.
 */
export class ReplicaFetchers {
  private readonly byLeader = new Map<number, ReplicaFetcher>()
  private readonly roles = new Map<Partition, Role>()

  constructor(private readonly services: FetcherServices) {}

  followingOf(partition: Partition): Following | undefined {
    return this.roles.get(partition)?.following
  }

  /** For a state in which another broker leads, or none. */
  async follow(topic: LocalTopic, partition: Partition, state: PartitionImage): Promise<void> {
    const { leader, leaderEpoch } = state
    if (this.followingOf(partition)?.leaderEpoch === leaderEpoch) return
    this.stop(partition)
    partition.resign()
    const offsets = await partition.log.becomeFollower(leaderEpoch)
    if (partition.isClosed) return
    partition.adopt(offsets)
    // The new leader may know of replicas that have compacted less.
    partition.tombstoneLimit = 0
    const fetcher = this.fetcherFor(leader)
    const { lastEpoch } = offsets
    const { Following }: typeof import('./following.js') = require('./following.js')
    const following = new Following(
      topic,
      partition,
      leaderEpoch,
      lastEpoch,
      fetcher,
      this.services,
    )
    this.roles.set(partition, { following, fetcher })
    if (leader !== NO_LEADER) fetcher.add(following)
  }

  stop(partition: Partition): void {
    const role = this.roles.get(partition)
    role?.fetcher.remove(role.following)
    this.roles.delete(partition)
  }

  noteBrokers(before: MetadataImage['brokers'], now: MetadataImage['brokers']): void {
    for (const [id, fetcher] of this.byLeader) {
      if (before.get(id)?.epoch !== now.get(id)?.epoch) fetcher.reconnect()
    }
  }

  close(): void {
    for (const partition of this.roles.keys()) this.stop(partition)
  }

  private fetcherFor(leaderId: number): ReplicaFetcher {
    const {
      ReplicaFetcher,
    }: typeof import('./replica-fetcher.js') = require('./replica-fetcher.js')
    const fetcher = this.byLeader.get(leaderId) ?? new ReplicaFetcher(leaderId, this.services)
    this.byLeader.set(leaderId, fetcher)
    return fetcher
  }
}
