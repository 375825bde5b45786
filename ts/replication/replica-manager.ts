import { setImmediate } from 'node:timers/promises'
import type { BrokerConfig } from '../config/broker-config.js'
import { TopicConfig } from '../config/topic-config.js'
import type { Logger } from '../logging/logger.js'
import type { MetadataImage, TopicImage } from '../metadata/image.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import type { Engine, LogName } from '../native/engine.js'
import { asApiError, ErrorCode } from '../protocol/errors.js'
import { InternalLog } from './internal-log.js'
import { LocalTopic } from './local-topic.js'
import { NO_LEADER_EPOCH, Partition, type PartitionServices } from './partition.js'
import type { Purgatory } from './purgatory.js'

/** A full disk may get space again soon; a damaged log should not be scanned over and over. */
const FIRST_RETRY_DELAY_MS = 100
const MAX_RETRY_DELAY_MS = 60_000

/** A few milliseconds' worth. */
const ITEMS_PER_TURN = 100

type Replica = readonly [topic: LocalTopic, index: number]

/** Keeps this broker's replicas in line with the metadata, and finds them for requests. */
export class ReplicaManager implements MetadataPublisher {
  private readonly byId = new Map<string, LocalTopic>()
  private readonly byName = new Map<string, LocalTopic>()
  /** Changes to replicas run one after another. */
  private changes: Promise<void> = Promise.resolve()
  private retryDelayMs = FIRST_RETRY_DELAY_MS
  private retryIsDue = false
  private hasStarted = false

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

  topics(): Iterable<LocalTopic> {
    return this.byId.values()
  }

  publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): Promise<void> {
    return this.change(async () => {
      const ids = [...changedTopicIds]
      // First, as a new topic may have the name of a deleted one.
      const gone = ids.filter((id) => image.topicById(id) === undefined)
      await this.deleteLogs(
        image,
        gone.flatMap((id) => this.forget(id)),
      )
      const topics = ids.flatMap((id) => image.topicById(id) ?? [])
      const replicas = topics.flatMap((topic) => this.replicasOf(this.track(topic, image)))
      await this.forEach(replicas, (replica) => this.reconcile(replica))
      if (this.hasStarted) return
      this.hasStarted = true
      // A stop may have come between a deletion's record and the removal of its folders.
      await this.deleteLogs(image, await this.engine.unopenedLogs().catch(nothingFound))
    })
  }

  /** Stops serving a topic, and gives its logs. */
  private forget(topicId: string): LogName[] {
    const topic = this.byId.get(topicId)
    if (topic === undefined) return []
    const { name, partitions } = topic.image
    this.byId.delete(topicId)
    this.byName.delete(name)
    for (const partition of topic.partitions) partition?.close()
    return partitions.map((_, partition) => ({ topic: name, topicId, partition }))
  }

  /** Only a committed deletion removes data: a topic that is merely missing keeps its folders. */
  private deleteLogs(image: MetadataImage, names: readonly LogName[]): Promise<void> {
    const deleted = names.filter(({ topicId }) => image.wasDeleted(topicId))
    return this.forEach(deleted, (name) =>
      this.engine.deleteLog(name).catch((error: unknown) => {
        const fields = { ...name, cause: asApiError(error).message }
        this.logger.error(fields, 'A deleted partition stays on the disk until the next start')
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

  private change(run: () => Promise<void>): Promise<void> {
    return (this.changes = this.changes.then(run))
  }

  /** One item for each I/O thread at a time, which leaves room for requests. */
  private async forEach<Item>(items: Item[], run: (item: Item) => Promise<void>): Promise<void> {
    const queue = items.values()
    let count = 0
    let pause: Promise<void> | undefined
    const work = async () => {
      for (const item of queue) {
        await run(item)
        // Items that need no I/O would else keep requests waiting until the last.
        if (++count % ITEMS_PER_TURN === 0) await (pause = setImmediate())
        else await pause
      }
    }
    await Promise.all(Array.from({ length: this.config.get('num.io.threads') }, work))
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
      const cause = asApiError(error).message
      if (!topic.offline.has(index)) {
        const fields = { topic: image.name, partition: index, cause }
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
    const retry = () => {
      this.retryIsDue = false
      const replicas = [...this.byId.values()].flatMap((topic) =>
        [...topic.offline].map((index): Replica => [topic, index]),
      )
      return this.forEach(replicas, (replica) => this.reconcile(replica))
    }
    this.services.clock.after(this.retryDelayMs, () => {
      this.change(retry).catch(this.services.onFailure)
    })
    this.retryDelayMs = Math.min(this.retryDelayMs * 2, MAX_RETRY_DELAY_MS)
  }
}

/** The engine has logged a disk error already. */
function nothingFound(error: unknown): [] {
  asApiError(error)
  return []
}
