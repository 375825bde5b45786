import { TopicConfig } from '../config/topic-config.js'
import {
  type MetadataImage,
  NO_LEADER,
  type PartitionImage,
  type TopicImage,
} from '../metadata/image.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import { Traffic } from '../metrics/traffic.js'
import type { LogName } from '../native/engine.js'
import { DamagedLogError } from '../native/jobs.js'
import { asApiError, ErrorCode } from '../protocol/errors.js'
import { inParallel } from './in-parallel.js'
import { InternalLog } from './internal-log.js'
import { LocalTopic } from './local-topic.js'
import { NO_LEADER_EPOCH, Partition } from './partition.js'
import type { Purgatory } from './purgatory.js'
import { RecoveryProgress } from './recovery-progress.js'
import { ReplicaLogs } from './replica-logs.js'
import { ReplicaRepair } from './replica-repair.js'
import { ReplicaRoles, type ReplicaServices } from './replica-roles.js'

/** A full disk may get space again soon; a damaged log should not be scanned over and over. */
const FIRST_RETRY_DELAY_MS = 100
const MAX_RETRY_DELAY_MS = 60_000

/** A restore raises partition epochs by far more, and may undo a move that has taken place. */
const MAX_EPOCH_STEP_OF_A_MOVE = 1000

type Replica = readonly [topic: LocalTopic, index: number, before?: PartitionImage | undefined]

/** Keeps this broker's replicas in line with the metadata, and finds them for requests. */
export class ReplicaManager implements MetadataPublisher {
  readonly roles: ReplicaRoles
  /** So that the broker's totals never fall. */
  readonly trafficOfDeleted = new Traffic()
  private readonly byId = new Map<string, LocalTopic>()
  private readonly byName = new Map<string, LocalTopic>()
  private readonly logs: ReplicaLogs
  private readonly repair: ReplicaRepair
  private readonly nodeId: number
  /** Changes to replicas run one after another. */
  private changes: Promise<void> = Promise.resolve()
  private retryDelayMs = FIRST_RETRY_DELAY_MS
  private retryIsDue = false
  private hasStarted = false
  private isClosed = false

  constructor(private readonly services: ReplicaServices) {
    const nodeId = (this.nodeId = services.config.nodeId)
    this.logs = new ReplicaLogs(nodeId, services.engine, services.logger)
    this.roles = new ReplicaRoles(services, {
      topicById: (id) => this.byId.get(id),
      onDamage: (partition) => this.noteDamage(partition),
    })
    this.repair = new ReplicaRepair(nodeId, services, this.roles, () => this.retryOffline())
  }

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
      const brokersBefore = this.roles.image.brokers
      this.roles.noteImage(image)
      const ids = [...changedTopicIds]
      // First, as a new topic may have the name of a deleted one.
      const gone = ids.filter((id) => image.topicById(id) === undefined)
      await this.clearAway(gone.flatMap((id) => this.forget(id)))
      const topics = ids.flatMap((id) => image.topicById(id) ?? [])
      const replicas = topics.flatMap((topic) => this.track(topic, image))
      await (this.hasStarted ? this.reconcileAll(replicas) : this.recoverAll(replicas))
      if (image.brokers !== brokersBefore) this.roles.reviewIsrs()
      if (this.hasStarted) return
      this.hasStarted = true
      // The broker was down for a deletion or a move, or stopped before it had removed the folders.
      await this.clearAway(await this.logs.unopened())
    })
  }

  /** Stops fetching, so that no log changes while the broker shuts down. */
  close(): void {
    this.isClosed = true
    this.roles.fetchers.close()
  }

  /** Stops serving a topic, and gives its logs. */
  private forget(topicId: string): LogName[] {
    const topic = this.byId.get(topicId)
    if (topic === undefined) return []
    const { name, partitions } = topic.image
    this.byId.delete(topicId)
    this.byName.delete(name)
    this.trafficOfDeleted.add(topic.traffic)
    return partitions.flatMap(({ replicas }, index) => {
      this.closeReplica(topic, index)
      return replicas.includes(this.nodeId) ? [topic.logName(index)] : []
    })
  }

  private clearAway(names: readonly LogName[]): Promise<void> {
    return this.forEach(names, (name) => this.logs.clearAway(name, this.roles.image))
  }

  /** Gives the replicas that the change concerns. */
  private track(image: TopicImage, metadata: MetadataImage): Replica[] {
    const defaults = metadata.brokerDefaults(this.nodeId)
    const config = TopicConfig.resolve(this.services.config, image.configs, defaults)
    const known = this.byId.get(image.id)
    const topic = known ?? new LocalTopic(this.nodeId, image, config)
    const statesBefore = known?.image.partitions ?? []
    const isSameConfig = topic.config.isSameAs(config)
    if (!isSameConfig) topic.config = config
    topic.image = image
    this.byId.set(image.id, topic)
    this.byName.set(image.name, topic)
    return image.partitions.flatMap((state, index): Replica[] => {
      const before = statesBefore[index]
      if (state === before && isSameConfig) return []
      const isOurs = state.replicas.includes(this.nodeId) || before?.replicas.includes(this.nodeId)
      return isOurs ? [[topic, index, before]] : []
    })
  }

  private change(run: () => Promise<void>): Promise<void> {
    return (this.changes = this.changes.then(run))
  }

  /** One item for each I/O thread at a time, which leaves room for requests. */
  private forEach<Item>(items: readonly Item[], run: (item: Item) => Promise<void>): Promise<void> {
    return inParallel(items, this.services.config.get('num.io.threads'), run)
  }

  private recoverAll(replicas: readonly Replica[]): Promise<void> {
    const { engine, clock, logger } = this.services
    const scannedBytes = () => engine.control.scannedBytes()
    const progress = new RecoveryProgress(replicas.length, scannedBytes, clock, logger)
    return this.reconcileAll(replicas, () => progress.opened++).finally(() => progress.end())
  }

  private async reconcileAll(replicas: readonly Replica[], onEach?: () => void): Promise<void> {
    await this.forEach(replicas, (replica) => this.reconcile(replica).then(onEach))
    if (this.isClosed) this.roles.fetchers.close()
  }

  private async reconcile([topic, index, before]: Replica): Promise<void> {
    const state = topic.image.partitions[index]
    if (state === undefined) return
    if (!state.replicas.includes(this.nodeId)) {
      this.closeReplica(topic, index)
      topic.offline.delete(index)
      const epochStep = state.partitionEpoch - (before?.partitionEpoch ?? -Infinity)
      return epochStep <= MAX_EPOCH_STEP_OF_A_MOVE
        ? this.logs.delete(topic.logName(index))
        : this.logs.setAsideStray(topic.logName(index))
    }
    await this.bringOnline(topic, index, state).catch((error: unknown) => {
      const { code, message } = asApiError(error)
      // No CRC covers a batch's leader epoch, so its decay shows as an epoch that is yet to come.
      const isDamaged = error instanceof DamagedLogError || code === ErrorCode.FENCED_LEADER_EPOCH
      this.takeOffline(topic, index, message, isDamaged)
    })
    const offline = topic.offline.get(index)
    if (offline !== undefined) {
      this.repair.reportFailure(offline, state)
      this.retryOfflineLater()
    }
    if (state.leader === NO_LEADER) this.repair.reportLogEnds(topic)
  }

  private async bringOnline(
    topic: LocalTopic,
    index: number,
    state: PartitionImage,
  ): Promise<void> {
    const offline = topic.offline.get(index)
    if (offline !== undefined && this.repair.mayReplace(offline, state, this.roles.image)) {
      this.closeReplica(topic, index)
      const message = 'Set aside a damaged replica, to copy it from its leader again'
      await this.logs.setAside(topic.logName(index), message)
    } else if (offline?.isDamaged) {
      return
    }
    const id = { topic: topic.image.name, topicId: topic.image.id, index, traffic: topic.traffic }
    const partition = (topic.partitions[index] ??= new Partition(
      id,
      await this.logs.open(topic, index),
      topic.config,
      this.roles.partitionServices,
    ))
    await this.roles.assume(topic, partition, state)
    topic.offline.delete(index)
  }

  private noteDamage({ topicId, index }: Partition): void {
    const topic = this.byId.get(topicId)
    if (topic === undefined || topic.offline.get(index)?.isDamaged) return
    this.takeOffline(topic, index, 'its log is damaged', true)
    this.retryOffline()
  }

  private takeOffline(topic: LocalTopic, index: number, cause: string, isDamaged: boolean): void {
    const partition = topic.partitions[index]
    if (partition !== undefined) this.roles.withdraw(partition)
    if (topic.offline.get(index)?.isDamaged === isDamaged) return
    topic.offline.set(index, { topicId: topic.image.id, index, isDamaged })
    const fields = { topic: topic.image.name, partition: index, cause }
    this.services.logger.error(fields, 'A partition is offline')
  }

  private closeReplica(topic: LocalTopic, index: number): void {
    const partition = topic.partitions[index]
    if (partition === undefined) return
    this.roles.withdraw(partition)
    partition.close()
    topic.partitions[index] = undefined
  }

  private retryOffline(): void {
    const offline = () =>
      [...this.byId.values()].flatMap((topic) =>
        [...topic.offline.keys()].map((index): Replica => [topic, index]),
      )
    this.change(async () => {
      await this.reconcileAll(offline())
      if (offline().length === 0) this.retryDelayMs = FIRST_RETRY_DELAY_MS
    }).catch(this.services.onFailure)
  }

  private retryOfflineLater(): void {
    if (this.retryIsDue) return
    this.retryIsDue = true
    this.services.clock.after(this.retryDelayMs, () => {
      this.retryIsDue = false
      this.retryOffline()
    })
    this.retryDelayMs = Math.min(this.retryDelayMs * 2, MAX_RETRY_DELAY_MS)
  }
}
