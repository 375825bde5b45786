import type { MetadataImage, TopicImage } from '../../metadata/image.js'
import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { ListPartitionReassignmentsApi } from '../../protocol/generated/apis.js'
import type {
  ListPartitionReassignmentsRequest,
  ListPartitionReassignmentsResponse,
  OngoingTopicReassignment,
} from '../../protocol/generated/list-partition-reassignments.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import { respondWhenFresh } from '../fresh-image.js'
import type { ApiHandler } from '../handler.js'

/** As in Kafka, a topic or partition that does not exist is left out, like one that is at rest. */
export const listPartitionReassignmentsHandler: ApiHandler<
  ListPartitionReassignmentsRequest,
  ListPartitionReassignmentsResponse
> = {
  api: ListPartitionReassignmentsApi,
  access: onCluster(AclOperation.DESCRIBE, (code, { topics }) => ({
    throttleTimeMs: 0,
    ...denial(code),
    topics: (topics ?? []).map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes.map((partitionIndex) => ({
        partitionIndex,
        replicas: [],
        addingReplicas: [],
        removingReplicas: [],
      })),
    })),
  })),
  handle({ topics }, exchange, broker) {
    return respondWhenFresh(exchange, broker, () => ({
      throttleTimeMs: 0,
      errorCode: ErrorCode.NONE,
      errorMessage: null,
      topics: list(broker.metadata.image, topics).filter(({ partitions }) => partitions.length > 0),
    }))
  },
}

function list(
  image: MetadataImage,
  asked: ListPartitionReassignmentsRequest['topics'],
): OngoingTopicReassignment[] {
  if (asked === null) return image.topics().map((topic) => ongoing(topic, topic.partitions.keys()))
  return asked.flatMap(({ name, partitionIndexes }) => {
    const topic = image.topicByName(name)
    return topic ? [ongoing(topic, partitionIndexes)] : []
  })
}

function ongoing(topic: TopicImage, indexes: Iterable<number>): OngoingTopicReassignment {
  const partitions = [...indexes].flatMap((partitionIndex) => {
    const partition = topic.partitions[partitionIndex]
    if (!partition?.adding && !partition?.removing) return []
    const { replicas, adding = [], removing = [] } = partition
    // What a replaced reassignment added and this one removes is in both. Tools expect it in one.
    const addingReplicas = adding.filter((id) => !removing.includes(id))
    return [{ partitionIndex, replicas, addingReplicas, removingReplicas: removing }]
  })
  return { name: topic.name, partitions }
}
