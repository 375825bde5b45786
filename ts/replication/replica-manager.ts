import type { BrokerConfig } from '../config/broker-config.js'
import { TopicConfig } from '../config/topic-config.js'
import type { Logger } from '../logging/logger.js'
import type { MetadataImage, TopicImage } from '../metadata/image.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import type { Engine } from '../native/engine.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { InternalLog } from './internal-log.js'
import { NO_LEADER_EPOCH, Partition, type PartitionServices } from './partition.js'
import type { Purgatory } from './purgatory.js'

/** A full disk may get space again soon; a damaged log should not be scanned over and over. */
const FIRST_RETRY_DELAY_MS = 100
const MAX_RETRY_DELAY_MS = 60_000

/** A topic, and this broker's replicas of it by partition. */
export class LocalTopic {
  readonly partitions: (Partition | undefined)[] = []
  /** Partitions whose log could not be opened or led. */
  readonly offline = new Set<number>()

  constructor(
    public image: TopicImage,
    public config: TopicConfig,
  ) {}

  /** The partition if this broker leads it in `leaderEpoch`, or else the error for the client. */
  leader(index: number, leaderEpoch = NO_LEADER_EPOCH): Partition | number {
    const partition = this.partitions[index]
    const errorCode = partition?.checkLeader(leaderEpoch) ?? ErrorCode.NOT_LEADER_OR_FOLLOWER
    if (partition !== undefined && errorCode === ErrorCode.NONE) return partition
    if (this.image.partitions[index] === undefined) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    return this.offline.has(index) ? ErrorCode.KAFKA_STORAGE_ERROR : errorCode
  }
}

type Replica = readonly [topic: LocalTopic, index: number]

/** Keeps this broker's replicas in line with the metadata, and finds them for requests. */
export class ReplicaManager implements MetadataPublisher {
  private readonly byId = new Map<string, LocalTopic>()
  private readonly byName = new Map<string, LocalTopic>()
  /** Changes to replicas run one after another. */
  private changes: Promise<void> = Promise.resolve()
  private retryDelayMs = FIRST_RETRY_DELAY_MS
  private retryIsDue = false

  constructor(
    private readonly config: BrokerConfig,
    private readonly engine: Engine,
    private readonly services: PartitionServices,
    private readonly logger: Logger,
  ) {}

  get purgatory(): Purgatory {
    return this.services.purgatory
  }

  topicByName(name: string): LocalTopic | undefined {
    return this.byName.get(name)
  }

  topicById(id: string): LocalTopic | undefined {
    return this.byId.get(id)
  }

  /** As `LocalTopic.leader`, for the APIs that name topics. */
  leader(topic: string, index: number, leaderEpoch: number): Partition | number {
    const local = this.byName.get(topic)
    return local?.leader(index, leaderEpoch) ?? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
  }

  /** Undefined unless this broker leads that partition. */
  internalLog(topic: string, index: number): InternalLog | undefined {
    const partition = this.leader(topic, index, NO_LEADER_EPOCH)
    return typeof partition === 'number' ? undefined : new InternalLog(partition, this.purgatory)
  }

  publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): Promise<void> {
    return this.change(() =>
      [...changedTopicIds].flatMap((id) => {
        const topic = image.topicById(id)
        return topic === undefined ? [] : this.replicasOf(this.track(topic, image))
      }),
    )
  }

  private track(image: TopicImage, metadata: MetadataImage): LocalTopic {
    const defaults = metadata.brokerDefaults(this.config.nodeId)
    const config = TopicConfig.resolve(this.config, image.configs, defaults)
    const topic = this.byId.get(image.id) ?? new LocalTopic(image, config)
    if (!topic.config.isSameAs(config)) topic.config = config
    topic.image = image
    this.byId.set(image.id, topic)
    this.byName.set(image.name, topic)
    return topic
  }

  private replicasOf(topic: LocalTopic): Replica[] {
    return topic.image.partitions.flatMap(({ replicas }, index): Replica[] =>
      replicas.includes(this.config.nodeId) ? [[topic, index]] : [],
    )
  }

  /** One replica for each I/O thread at a time, which leaves room for requests. */
  private change(select: () => Replica[]): Promise<void> {
    this.changes = this.changes.then(async () => {
      const replicas = select().values()
      const work = async () => {
        for (const replica of replicas) await this.reconcile(replica)
      }
      await Promise.all(Array.from({ length: this.config.get('num.io.threads') }, work))
    })
    return this.changes
  }

  private async reconcile([topic, index]: Replica): Promise<void> {
    const { image, config } = topic
    const state = image.partitions[index]
    if (state === undefined) return
    try {
      const partition = topic.partitions[index] ?? (await this.open(topic, index))
      topic.partitions[index] = partition
      await partition.reconcile(state, config)
      topic.offline.delete(index)
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      if (!topic.offline.has(index)) {
        const fields = { topic: image.name, partition: index, cause: error.message }
        this.logger.error(fields, 'A partition is offline')
      }
      topic.offline.add(index)
      this.retryOfflineLater()
    }
  }

  private async open({ image, config }: LocalTopic, partition: number): Promise<Partition> {
    const name = { topic: image.name, partition }
    const log = await this.engine.openLog({ ...name, topicId: image.id }, config)
    const { scannedBytes, cutBytes, setAside } = log.recovery
    if (setAside !== undefined) {
      this.logger.warn({ ...name, setAside }, "Set aside another topic's folder")
    }
    if (cutBytes > 0) this.logger.warn({ ...name, cutBytes }, 'Moved a torn tail to a .cut file')
    else if (scannedBytes > 0) this.logger.info({ ...name, scannedBytes }, 'Recovered a partition')
    return new Partition(log, config, this.services)
  }

  private retryOfflineLater(): void {
    if (this.retryIsDue) return
    this.retryIsDue = true
    const offline = () => {
      this.retryIsDue = false
      return [...this.byId.values()].flatMap((topic) =>
        [...topic.offline].map((index): Replica => [topic, index]),
      )
    }
    this.services.clock.after(this.retryDelayMs, () => {
      this.change(offline).catch(this.services.onFailure)
    })
    this.retryDelayMs = Math.min(this.retryDelayMs * 2, MAX_RETRY_DELAY_MS)
  }
}
