import type { MetadataImage, PartitionImage } from '../metadata/image.js'
import type { MetadataRecord } from '../metadata/records.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { Decision } from './decision.js'
import type { RegisterBrokerRequest, ResponseOf } from './messages.js'

/** Begins a new life of a broker, and ends all that its last life could vouch for. */
export function registerBroker(
  image: MetadataImage,
  request: RegisterBrokerRequest,
): Decision<ResponseOf<'registerBroker'>> {
  const { brokerId: id, clusterId, endpoints, rack, maxRecordVersion } = request
  if (clusterId !== image.clusterId) {
    throw new ApiError(
      ErrorCode.INCONSISTENT_CLUSTER_ID,
      `Broker ${id} belongs to cluster ${clusterId}, not to ${image.clusterId}.`,
    )
  }
  const epoch = image.offset + 1
  const records: MetadataRecord[] = [
    { type: 'broker', broker: { id, epoch, endpoints, rack, maxRecordVersion } },
  ]
  for (const topic of image.topics()) {
    topic.partitions.forEach((partition, index) => {
      const state = afterRestart(partition, request)
      if (state) records.push({ type: 'partition', topicId: topic.id, index, state })
    })
  }
  return { records, response: { brokerEpoch: epoch } }
}

/**
 * A broker that crashed may have lost the end of its logs, so it leaves each ISR that has another
 * member. Whatever it led gets a new leader epoch, which is how clients and followers find that an
 * offset now holds another record.
 */
function afterRestart(
  partition: PartitionImage,
  { brokerId, cleanShutdown }: RegisterBrokerRequest,
): PartitionImage | undefined {
  const led = partition.leader === brokerId
  const others = partition.isr.filter((id) => id !== brokerId)
  const successor = partition.replicas.find((id) => others.includes(id))
  const leaves = !cleanShutdown && partition.isr.includes(brokerId) && successor !== undefined
  if (!led && !leaves) return undefined
  return {
    leader: led && leaves ? successor : partition.leader,
    leaderEpoch: partition.leaderEpoch + (led ? 1 : 0),
    partitionEpoch: partition.partitionEpoch + 1,
    replicas: partition.replicas,
    isr: leaves ? others : partition.isr,
  }
}
