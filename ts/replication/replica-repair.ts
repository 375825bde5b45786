import {
  type EpochStart,
  type MetadataImage,
  NO_LEADER,
  type PartitionImage,
} from '../metadata/image.js'
import { awaitsLogEnd, DAMAGED_END_OFFSET, MAX_EPOCH_STARTS } from '../metadata/log-ends.js'
import { ErrorCode } from '../protocol/errors.js'
import {
  ControllerQueue,
  type LogEnd,
  MAX_ITEMS_PER_REQUEST,
  type QueueServices,
  unlessOutdated,
} from './controller-link.js'
import type { LocalTopic, OfflineReplica } from './local-topic.js'
import { NO_LEADER_EPOCH, type Partition } from './partition.js'
import type { ReplicaRoles } from './replica-roles.js'

/** Tells the controller of replicas that have failed, and of logs that an election waits for. */
export class ReplicaRepair {
  private readonly failures: ControllerQueue<OfflineReplica>
  private readonly logEnds: ControllerQueue<LocalTopic>

  constructor(
    private readonly nodeId: number,
    services: QueueServices,
    private readonly roles: Pick<ReplicaRoles, 'image' | 'fetchers'>,
    onFailuresReported: () => void,
  ) {
    const { controller } = services
    this.failures = new ControllerQueue(services, async (identity, replicas) => {
      const partitions = replicas.map(({ topicId, index }) => ({ topicId, index }))
      const asking = controller.ask('failReplicas', { ...identity, partitions })
      const reply = await unlessOutdated(roles.image, asking)
      if (!reply.ok) return replicas
      const accepted = replicas.filter((_, at) => reply.response.errorCodes[at] === ErrorCode.NONE)
      for (const replica of accepted) replica.reportedAtOffset = reply.offset
      if (accepted.length > 0) onFailuresReported()
      return []
    })
    this.logEnds = new ControllerQueue(services, async (identity, topics) => {
      const awaited = topics.flatMap((topic) => this.awaitedLogEnds(topic))
      if (awaited.length === 0) return []
      const partitions = awaited.slice(0, MAX_ITEMS_PER_REQUEST)
      const asking = controller.ask('reportLogEnds', { ...identity, partitions })
      const reply = await unlessOutdated(roles.image, asking)
      return reply.ok && partitions.length === awaited.length ? [] : topics
    })
  }

  /** So that another replica leads, and nobody waits for this one. */
  reportFailure(replica: OfflineReplica, state: PartitionImage): void {
    const complete = completeToTheLast(state)
    const isNews = replica.reportedAtOffset === undefined || complete.includes(this.nodeId)
    if (isNews && complete.some((id) => id !== this.nodeId)) this.failures.add(replica)
  }

  /**
   * Whether a damaged log may make way for a new copy. The report has begun a leader epoch, so no
   * fetch that this replica made before it can bring it back into the ISR.
   */
  mayReplace(replica: OfflineReplica, state: PartitionImage, image: MetadataImage): boolean {
    return (
      replica.isDamaged &&
      image.offset >= (replica.reportedAtOffset ?? Infinity) &&
      state.leader !== NO_LEADER &&
      !completeToTheLast(state).includes(this.nodeId)
    )
  }

  /** For a topic that has a partition with no leader. */
  reportLogEnds(topic: LocalTopic): void {
    this.logEnds.add(topic)
  }

  private awaitedLogEnds(topic: LocalTopic): LogEnd[] {
    return topic.image.partitions.flatMap((state, index) => {
      if (!awaitsLogEnd(state, this.nodeId)) return []
      const id = { topicId: topic.image.id, index, leaderEpoch: state.leaderEpoch }
      if (topic.offline.get(index)?.isDamaged) {
        return [{ ...id, lastEpoch: NO_LEADER_EPOCH, endOffset: DAMAGED_END_OFFSET }]
      }
      const partition = topic.partitions[index]
      const following = partition && this.roles.fetchers.followingOf(partition)
      // Until it has taken this epoch, the log may still grow.
      if (following?.leaderEpoch !== state.leaderEpoch) return []
      const end = {
        ...id,
        lastEpoch: following.lastEpoch,
        endOffset: following.partition.logEndOffset,
      }
      if (completeToTheLast(state).includes(this.nodeId)) return [end]
      return [{ ...end, epochStarts: epochStartsOf(following.partition) }]
    })
  }
}

function completeToTheLast({ isr, elr = [], lastComplete = [] }: PartitionImage): number[] {
  return [...isr, ...elr, ...lastComplete]
}

function epochStartsOf({ log, logStartOffset, logEndOffset }: Partition): EpochStart[] {
  const starts: EpochStart[] = []
  for (let offset = logEndOffset; starts.length < MAX_EPOCH_STARTS;) {
    const epoch = log.epochOfOffset(offset - 1)
    if (epoch === null) break
    offset = log.endOfEpoch(epoch - 1)?.endOffset ?? logStartOffset
    starts.push([epoch, offset])
  }
  return starts
}
