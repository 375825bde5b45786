import type { BrokerConfig } from '../../config/broker-config.js'
import { TopicConfig } from '../../config/topic-config.js'
import type { BrokerRegistration, MetadataImage, StaticSettings } from '../../metadata/image.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { Decision } from '../decision.js'
import type { RegisterBrokerRequest, ResponseOf } from '../messages.js'
import { PartitionChanges } from '../partitions/changes.js'
import { distrust, setIsr, without } from '../partitions/draft.js'
import { createInitialUsers } from '../users.js'
import { listenerNotices, singleReplicaNotices } from './warnings.js'

/** The part of a registration that comes from the broker's settings. */
export function staticSettingsOf(config: BrokerConfig): StaticSettings {
  const defaults = TopicConfig.resolve(config, {})
  return {
    minInSyncReplicas: defaults.get('min.insync.replicas'),
    uncleanLeaderElection: defaults.get('unclean.leader.election.enable'),
    setsInternalReplicas: config.isSet('offsets.topic.replication.factor'),
    ...(config.isSet('transaction.state.log.replication.factor') && {
      setsTransactionReplicas: true,
    }),
  }
}

/**
 * Begins a new life of a broker, and ends its last. A broker that crashed may have lost the end of
 * its logs, so it is no longer eligible to lead. Whatever it led gets a new leader epoch, which is
 * how clients and followers find that an offset now holds another record.
 */
export function registerBroker(
  image: MetadataImage,
  request: RegisterBrokerRequest,
): Decision<ResponseOf<'registerBroker'>> {
  const { brokerId: id, clusterId, incarnationId } = request
  if (clusterId !== image.clusterId) {
    throw new ApiError(
      ErrorCode.INCONSISTENT_CLUSTER_ID,
      `Broker ${id} belongs to cluster ${clusterId}, not to ${image.clusterId}.`,
    )
  }
  const last = image.brokers.get(id)
  if (last && last.incarnationId === incarnationId) {
    return { records: [], response: { brokerEpoch: last.epoch } }
  }
  const broker: BrokerRegistration = {
    id,
    epoch: image.offset + 1,
    incarnationId,
    fenced: !request.isLone,
    shuttingDown: false,
    endpoints: request.endpoints,
    rack: request.rack,
    maxRecordVersion: request.maxRecordVersion,
    minInSyncReplicas: request.minInSyncReplicas,
    uncleanLeaderElection: request.uncleanLeaderElection,
    setsInternalReplicas: request.setsInternalReplicas,
    ...(request.setsTransactionReplicas && { setsTransactionReplicas: true }),
  }
  const wasClean = last?.epoch === request.previousBrokerEpoch
  const users = createInitialUsers(image, request.initialUsers ?? [])
  const changes = new PartitionChanges(image, [{ type: 'broker', broker }, ...users.records])
  changes.changeOn([id], (draft) => {
    if (wasClean) setIsr(draft, without(draft.isr, [id]))
    else distrust(draft, id)
  })
  const becomesCluster = image.brokers.size === 1 && !last
  return changes.decision({ brokerEpoch: broker.epoch }, [
    ...users.notices,
    ...listenerNotices(image, changes.image),
    ...(becomesCluster ? singleReplicaNotices(image.topics()) : []),
  ])
}
