import type { BrokerRegistration, MetadataImage, PartitionImage } from '../metadata/image.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { CreatableReplicaAssignment } from '../protocol/generated/create-topics.js'
import { Placer, type Replicas } from './placement.js'

/** As in Kafka, a fenced broker counts towards a replication factor. */
export function placerFor(
  image: MetadataImage,
  candidates: Iterable<BrokerRegistration> = image.brokers.values(),
): Placer {
  const brokers = Array.from(candidates, ({ id, rack }) => {
    return { id, rack, isDown: !image.isActive(id) }
  })
  const placed: Replicas[] = []
  for (const { partitions } of brokers.length > 1 ? image.topics() : []) {
    for (const { replicas } of partitions) placed.push(replicas)
  }
  return new Placer(brokers, placed)
}

/** Checks a placement that a client chose, and puts it in partition order. */
export function checkAssignments(
  image: MetadataImage,
  assignments: readonly CreatableReplicaAssignment[],
): Replicas[] {
  const byIndex = new Map<number, Replicas>()
  const replicationFactor = assignments[0]?.brokerIds.length
  for (const { partitionIndex: index, brokerIds: replicas } of assignments) {
    if (byIndex.has(index)) throw invalid(`has partition ${index} more than once`)
    byIndex.set(index, checkReplicas(image, index, replicas, replicationFactor))
  }
  return assignments.map((_, index) => {
    const replicas = byIndex.get(index)
    if (!replicas) throw invalid(`lacks partition ${index}: partitions count from 0, with no gap`)
    return replicas
  })
}

/** Checks the brokers that a client chose for one partition. */
export function checkReplicas(
  image: MetadataImage,
  index: number,
  replicas: Replicas,
  replicationFactor = replicas.length,
): Replicas {
  const stranger = replicas.find((id) => !image.brokers.has(id))
  if (replicas.length === 0) throw invalid(`gives partition ${index} no replica`)
  if (stranger !== undefined) throw invalid(`names broker ${stranger}, which is not registered`)
  if (new Set(replicas).size < replicas.length) {
    throw invalid(`names a broker more than once for partition ${index}`)
  }
  if (replicas.length !== replicationFactor) {
    throw invalid(`gives partition ${index} a different number of replicas than those before it`)
  }
  return replicas
}

export function newPartition(image: MetadataImage, replicas: Replicas): PartitionImage {
  const isr = replicas.filter((id) => image.isActive(id))
  const [leader] = isr
  if (leader === undefined) {
    throw invalid(`puts a partition only on ${replicas.join(', ')}: all fenced or shutting down`)
  }
  return { leader, leaderEpoch: 0, partitionEpoch: 0, replicas, isr }
}

function invalid(reason: string): ApiError {
  return new ApiError(ErrorCode.INVALID_REPLICA_ASSIGNMENT, `The replica assignment ${reason}.`)
}
