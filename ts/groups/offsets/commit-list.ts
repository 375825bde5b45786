// What OffsetCommit and TxnOffsetCommit share: the partitions of the request, and its answer.

import type { MetadataImage, TopicImage } from '../../metadata/image.js'
import { ErrorCode } from '../../protocol/errors.js'
import type {
  OffsetCommitRequestPartition,
  OffsetCommitRequestTopic,
  OffsetCommitResponse,
} from '../../protocol/generated/offset-commit.js'
import { PartitionErrors } from './partition-errors.js'

export interface Commit {
  readonly asked: OffsetCommitRequestTopic
  readonly topic: TopicImage
  readonly partition: OffsetCommitRequestPartition
}

export class CommitList {
  /** Those to partitions that exist. */
  readonly known: Commit[] = []
  readonly #topics: readonly OffsetCommitRequestTopic[]
  readonly #unknown: [asked: OffsetCommitRequestTopic, partition: number, errorCode: number][] = []

  constructor(image: MetadataImage, topics: readonly OffsetCommitRequestTopic[], byId: boolean) {
    this.#topics = topics
    for (const asked of topics) {
      const topic = byId ? image.topicById(asked.topicId) : image.topicByName(asked.name)
      const code =
        byId && !topic ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
      for (const partition of asked.partitions) {
        if (topic?.partitions[partition.partitionIndex])
          this.known.push({ asked, topic, partition })
        else this.#unknown.push([asked, partition.partitionIndex, code])
      }
    }
  }

  /** `codeOf` is asked about the known partitions. */
  answer(codeOf: (partition: OffsetCommitRequestPartition) => number): OffsetCommitResponse {
    // As in Kafka, the answer has the request's shape unless some partition is unknown.
    if (this.#unknown.length > 0) {
      const errors = new PartitionErrors()
      for (const [{ name, topicId }, index, code] of this.#unknown) {
        errors.add(name, topicId, index, code)
      }
      for (const { asked, partition } of this.known) {
        errors.add(asked.name, asked.topicId, partition.partitionIndex, codeOf(partition))
      }
      return { throttleTimeMs: 0, topics: errors.topics }
    }
    const topics = this.#topics
      .filter(({ partitions }) => partitions.length > 0)
      .map(({ name, topicId, partitions }) => ({
        name,
        topicId,
        partitions: partitions.map((each) => ({
          partitionIndex: each.partitionIndex,
          errorCode: codeOf(each),
        })),
      }))
    return { throttleTimeMs: 0, topics }
  }
}
