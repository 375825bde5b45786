import type { TopicConfig } from '../config/topic-config.js'
import type { TopicImage } from '../metadata/image.js'
import { ErrorCode } from '../protocol/errors.js'
import { NO_LEADER_EPOCH, type Partition } from './partition.js'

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
