import type { BrokerConfig } from '../config/broker-config.js'
import type { Logger } from '../logging/logger.js'
import { endpointOf } from '../metadata/endpoints.js'
import { MetadataImage, type PartitionImage } from '../metadata/image.js'
import { replicationThrottleRate } from '../metadata/throttles.js'
import type { Engine } from '../native/engine.js'
import type { QueueServices } from './controller-link.js'
import { ReplicaFetchers } from './follower/replica-fetchers.js'
import type * as Sessions from './leader/follower-sessions.js'
import { IsrUpdater } from './leader/isr-updater.js'
import type { LocalTopic } from './local-topic.js'
import type { Partition, PartitionServices } from './partition.js'
import type { Purgatory } from './purgatory.js'
import { Throttle } from './throttle.js'

const MAX_REVIEW_INTERVAL_MS = 1000

export interface ReplicaServices extends QueueServices {
  readonly config: BrokerConfig
  readonly engine: Engine
  readonly purgatory: Purgatory
  readonly logger: Logger
}

interface Replicas {
  topicById(topicId: string): LocalTopic | undefined
  onDamage(partition: Partition): void
}

/** Makes replicas lead or follow, and holds what all leaders and all followers share. */
export class ReplicaRoles {
  readonly partitionServices: PartitionServices
  readonly fetchers: ReplicaFetchers
  /** The one that is being applied, which handlers may not see yet. */
  image = MetadataImage.empty('')
  isrShrinks = 0
  isrExpands = 0
  /** Those that have other replicas. */
  private readonly leaders = new Set<Partition>()
  private readonly throttles: Record<'leader' | 'follower', Throttle>
  private sessions: Sessions.FollowerSessions | undefined
  private isReviewDue = false

  constructor(
    private readonly services: ReplicaServices,
    private readonly replicas: Replicas,
  ) {
    const { config, clock, purgatory, logger, engine } = services
    const { nodeId } = config
    const isrUpdater = new IsrUpdater(services, this, logger)
    this.throttles = { leader: new Throttle(clock), follower: new Throttle(clock) }
    this.partitionServices = {
      nodeId,
      clock,
      purgatory,
      lagTimeMaxMs: config.get('replica.lag.time.max.ms'),
      eligibleEpochOf: (brokerId) => {
        const broker = this.image.brokers.get(brokerId)
        return broker?.fenced || broker?.shuttingDown ? undefined : broker?.epoch
      },
      onProposal: (partition) => isrUpdater.submit(partition),
      onDamage: (partition) => replicas.onDamage(partition),
    }
    this.fetchers = new ReplicaFetchers({
      ...services,
      nodeId,
      peers: engine.peers,
      throttle: this.throttles.follower,
      maxBackoffMs: config.get('replica.fetch.backoff.ms'),
      endpointOf: (brokerId) => endpointOf(this.image, brokerId, config.interBrokerListenerName),
    })
  }

  /** Loaded with the first follower, which a lone node never has. */
  get followerSessions(): Sessions.FollowerSessions {
    if (this.sessions !== undefined) return this.sessions
    const { FollowerSessions }: typeof Sessions = require('./leader/follower-sessions.js')
    const { config, clock, purgatory } = this.services
    return (this.sessions = new FollowerSessions({
      nodeId: config.nodeId,
      clock,
      purgatory,
      throttle: this.throttles.leader,
      topicById: (topicId) => this.replicas.topicById(topicId),
    }))
  }

  /** Before the replicas take their states from it. */
  noteImage(image: MetadataImage): void {
    const before = this.image
    this.image = image
    for (const side of ['leader', 'follower'] as const) {
      this.throttles[side].setRate(
        replicationThrottleRate(image, this.services.config.nodeId, side),
      )
    }
    if (image.brokers !== before.brokers) this.fetchers.noteBrokers(before.brokers, image.brokers)
  }

  async assume(topic: LocalTopic, partition: Partition, state: PartitionImage): Promise<void> {
    partition.configure(topic.config)
    if (state.leader !== this.services.config.nodeId) {
      this.leaders.delete(partition)
      return this.fetchers.follow(topic, partition, state)
    }
    this.fetchers.stop(partition)
    const before = partition.tracker?.state
    await partition.lead(state)
    if (partition.tracker === undefined) return void this.leaders.delete(partition)
    this.leaders.add(partition)
    if (before?.leaderEpoch !== state.leaderEpoch || state.adding !== undefined) {
      this.followerSessions.expectPartitions()
    }
    if (before !== undefined) this.noteIsr(partition, before.isr, state.isr)
    partition.reviewIsr(this.services.clock.monotonicMs())
    this.reviewLater()
  }

  /** Ends whatever role the replica has. */
  withdraw(partition: Partition): void {
    this.leaders.delete(partition)
    this.fetchers.stop(partition)
    partition.resign()
  }

  reviewIsrs(): void {
    const nowMs = this.services.clock.monotonicMs()
    for (const partition of this.leaders) partition.reviewIsr(nowMs)
  }

  private noteIsr(partition: Partition, before: readonly number[], isr: readonly number[]): void {
    const hasShrunk = before.some((id) => !isr.includes(id))
    const hasGrown = isr.some((id) => !before.includes(id))
    if (hasShrunk) this.isrShrinks++
    if (hasGrown) this.isrExpands++
    if (!hasShrunk && !hasGrown) return
    const message = hasShrunk ? 'The ISR has shrunk' : 'The ISR has grown'
    this.services.logger.info({ ...partition.name, isr }, message)
  }

  private reviewLater(): void {
    if (this.isReviewDue || this.leaders.size === 0) return
    this.isReviewDue = true
    const intervalMs = Math.min(this.partitionServices.lagTimeMaxMs / 4, MAX_REVIEW_INTERVAL_MS)
    this.services.clock.after(intervalMs, () => {
      this.isReviewDue = false
      this.reviewIsrs()
      this.reviewLater()
    })
  }
}
