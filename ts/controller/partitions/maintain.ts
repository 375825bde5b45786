import type { MetadataImage } from '../../metadata/image.js'
import { TRANSACTION_STATE_TOPIC } from '../../metadata/topic-name.js'
import { placerFor } from '../assignments.js'
import type { Decision } from '../decision.js'
import type { MaintainRequest } from '../messages.js'
import { MAX_DEFAULT_INTERNAL_REPLICAS } from '../internal-topics.js'
import { PartitionChanges } from './changes.js'
import { preferLeader } from './elect-leaders.js'
import { beginReassignment } from './reassignment.js'

/** What the controller does of its own accord. With nothing to do, it stores nothing. */
export function maintain(image: MetadataImage, request: MaintainRequest): Decision<null> {
  const changes = new PartitionChanges(image)
  growInternalTopics(changes)
  if (request.rebalanceLeaders) {
    for (const topic of image.topics()) {
      topic.partitions.forEach(({ leader, replicas }, index) => {
        if (leader !== replicas[0]) changes.change(topic, index, preferLeader)
      })
    }
  }
  return changes.decision(null)
}

/** They are often created while the cluster has one broker, and coordinators depend on them. */
function growInternalTopics(changes: PartitionChanges): void {
  const { image } = changes
  const brokers = [...image.brokers.values()]
  const active = brokers.filter(({ id }) => image.isActive(id))
  const factor = Math.min(active.length, MAX_DEFAULT_INTERNAL_REPLICAS)
  for (const topic of image.topics().filter(({ isInternal }) => isInternal)) {
    const flag =
      topic.name === TRANSACTION_STATE_TOPIC ? 'setsTransactionReplicas' : 'setsInternalReplicas'
    if (brokers.some((broker) => broker[flag])) continue
    const current = topic.partitions.map(({ replicas }) => replicas)
    if (current.every(({ length }) => length >= factor)) continue
    placerFor(image, active)
      .raise(current, factor)
      .forEach((target, index) => {
        changes.change(topic, index, (draft) => {
          if (draft.removing.length === 0) beginReassignment(draft, target)
        })
      })
  }
}
