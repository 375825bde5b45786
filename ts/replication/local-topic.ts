import type { TopicConfig } from '../config/topic-config.js'
import type { TopicImage } from '../metadata/image.js'
import { Traffic } from '../metrics/traffic.js'
import type { LogName } from '../native/engine.js'
import { ErrorCode } from '../protocol/errors.js'
import type { PartitionId } from './controller-link.js'
import { NO_LEADER_EPOCH, type Partition } from './partition.js'

export interface OfflineReplica extends PartitionId {
  /** Else its trouble may pass, as on a full disk. */
  readonly isDamaged: boolean
  /** The metadata offset from which the controller counts on other replicas instead. */
  reportedAtOffset?: number
}

/** A topic, and this broker's replicas of it by partition. */
export class LocalTopic {
  readonly partitions: (Partition | undefined)[] = []
  /** Partitions whose log cannot be used. */
  readonly offline = new Map<number, OfflineReplica>()
  readonly traffic = new Traffic()

  constructor(
    private readonly nodeId: number,
    public image: TopicImage,
    public config: TopicConfig,
  ) {}

  logName(partition: number): LogName {
    return { topic: this.image.name, topicId: this.image.id, partition }
  }

  /** The partition if this broker leads it in `leaderEpoch`, or else the error for the client. */
  leader(index: number, leaderEpoch = NO_LEADER_EPOCH): Partition | number {
    const partition = this.partitions[index]
    const errorCode = partition?.checkLeader(leaderEpoch) ?? ErrorCode.NOT_LEADER_OR_FOLLOWER
    if (partition !== undefined && errorCode === ErrorCode.NONE) return partition
    const state = this.image.partitions[index]
    if (state === undefined) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    return this.offline.has(index) && state.leader === this.nodeId
      ? ErrorCode.KAFKA_STORAGE_ERROR
      : errorCode
  }
}
