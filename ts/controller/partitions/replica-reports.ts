// What brokers tell the controller about their replicas. Each partition succeeds or fails by itself.
import { type MetadataImage, NO_LEADER } from '../../metadata/image.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import { currentBroker } from '../brokers/identity.js'
import { type Decision, outcomeOf } from '../decision.js'
import type {
  AlterPartitionsRequest,
  FailReplicasRequest,
  PartitionErrors,
  PartitionRef,
  PartitionsRequest,
  ReportLogEndsRequest,
} from '../messages.js'
import { PartitionChanges } from './changes.js'
import { forget, mayBeNeeded, type PartitionDraft, setIsr, without } from './draft.js'

/**
 * A leader's change to the ISR, by compare-and-set. The partition epoch rises even if the ISR stays,
 * so that a leader can void an earlier request whose fate it does not know.
 */
export function alterPartitions(
  image: MetadataImage,
  request: AlterPartitionsRequest,
): Decision<PartitionErrors> {
  return changeEach(image, request, (draft, { leaderEpoch, partitionEpoch, isr: members }) => {
    const { before } = draft
    const isr = members.map(({ brokerId }) => brokerId)
    if (leaderEpoch !== before.leaderEpoch) throw new ApiError(ErrorCode.FENCED_LEADER_EPOCH)
    if (request.brokerId !== before.leader) throw new ApiError(ErrorCode.INVALID_REQUEST)
    if (partitionEpoch !== before.partitionEpoch) {
      throw new ApiError(ErrorCode.INVALID_UPDATE_VERSION)
    }
    const areReplicas = before.replicas.filter((id) => isr.includes(id)).length === isr.length
    if (!areReplicas || !isr.includes(before.leader)) throw new ApiError(ErrorCode.INVALID_REQUEST)
    for (const { brokerId: id, brokerEpoch } of members) {
      const mayJoin = image.isActive(id) && image.brokers.get(id)?.epoch === brokerEpoch
      if (!mayJoin && !before.isr.includes(id)) throw new ApiError(ErrorCode.INELIGIBLE_REPLICA)
    }
    setIsr(draft, isr)
    draft.raises = 'partitionEpoch'
  })
}

/** A report stays true until the next leader, because no log changes while there is none. */
export function reportLogEnds(
  image: MetadataImage,
  request: ReportLogEndsRequest,
): Decision<PartitionErrors> {
  const { brokerId } = request
  return changeEach(image, request, (draft, { leaderEpoch, lastEpoch, endOffset, epochStarts }) => {
    if (leaderEpoch !== draft.before.leaderEpoch || draft.leader !== NO_LEADER) {
      throw new ApiError(ErrorCode.FENCED_LEADER_EPOCH)
    }
    const others = draft.logEnds.filter((report) => report.brokerId !== brokerId)
    const report = { brokerId, lastEpoch, endOffset, ...(epochStarts && { epochStarts }) }
    draft.logEnds = [...others, report]
  })
}

/**
 * Gives up damaged replicas, if another one is complete or was when it crashed. The new leader epoch
 * voids all that the leader knows of them, so they may be emptied and cannot rejoin the ISR on their
 * old merits.
 */
export function failReplicas(
  image: MetadataImage,
  request: FailReplicasRequest,
): Decision<PartitionErrors> {
  const failed = [request.brokerId]
  return changeEach(image, request, (draft) => {
    if (without([...draft.isr, ...draft.elr, ...draft.lastComplete], failed).length === 0) {
      throw new ApiError(ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE)
    }
    const isAwaited = mayBeNeeded(draft, request.brokerId)
    forget(draft, failed)
    // A log that only could not be opened is whole, so a recovery has to wait for its report.
    if (isAwaited) draft.lastKnownElr = [...draft.lastKnownElr, ...failed]
    draft.raises = 'leaderEpoch'
  })
}

function changeEach<Asked extends PartitionRef>(
  image: MetadataImage,
  request: PartitionsRequest<Asked>,
  edit: (draft: PartitionDraft, asked: Asked) => void,
): Decision<PartitionErrors> {
  const { id } = currentBroker(image, request)
  const changes = new PartitionChanges(image)
  const change = (asked: Asked) => {
    const topic = image.topicById(asked.topicId)
    if (!topic) throw new ApiError(ErrorCode.UNKNOWN_TOPIC_ID)
    changes.change(topic, asked.index, (draft) => {
      // Removal raised the leader epoch, so the sender's is old.
      if (!draft.replicas.includes(id)) throw new ApiError(ErrorCode.FENCED_LEADER_EPOCH)
      edit(draft, asked)
    })
  }
  const errorCodes = request.partitions.map((asked) => outcomeOf(() => change(asked)).errorCode)
  return changes.decision({ errorCodes })
}
