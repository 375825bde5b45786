import { existingTopic } from '../../metadata/existing-topic.js'
import { type MetadataImage, NO_LEADER } from '../../metadata/image.js'
import { ApiError, ErrorCode, invalidRequest } from '../../protocol/errors.js'
import { ElectionType } from '../../protocol/field-values.js'
import type {
  ElectLeadersRequest,
  ElectLeadersResponse,
} from '../../protocol/generated/elect-leaders.js'
import { type Decision, outcomeOf } from '../decision.js'
import { checkPartitionCount } from '../limits.js'
import { PartitionChanges } from './changes.js'
import type { PartitionDraft } from './draft.js'

/** Without a list it covers every partition, and reports only those that needed an election. */
export function electLeaders(
  image: MetadataImage,
  { electionType, topicPartitions }: ElectLeadersRequest,
): Decision<ElectLeadersResponse> {
  if (!Object.values<number>(ElectionType).includes(electionType)) {
    throw invalidRequest(`There is no election type ${electionType}.`)
  }
  checkPartitionCount(topicPartitions ?? [])
  const changes = new PartitionChanges(image)
  const electOne = (name: string, index: number): void => {
    const topic = existingTopic(image, name)
    if (electionType === ElectionType.PREFERRED) changes.change(topic, index, requirePreferred)
    else if (changes.change(topic, index, requireLeaderless, true).leader === NO_LEADER) {
      throw new ApiError(ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE, 'No replica is up.')
    }
  }
  const asked =
    topicPartitions ??
    image
      .topics()
      .map(({ name, partitions }) => ({ topic: name, partitions: [...partitions.keys()] }))
  const replicaElectionResults = asked.map(({ topic, partitions }) => ({
    topic,
    partitionResult: partitions
      .map((partitionId) => ({ partitionId, ...outcomeOf(() => electOne(topic, partitionId)) }))
      .filter(({ errorCode }) => topicPartitions || errorCode !== ErrorCode.ELECTION_NOT_NEEDED),
  }))
  return changes.decision({ throttleTimeMs: 0, errorCode: ErrorCode.NONE, replicaElectionResults })
}

/** Hands over to the first replica, if that is in sync. */
export function preferLeader(draft: PartitionDraft): void {
  const [preferred = NO_LEADER] = draft.replicas
  if (draft.isr.includes(preferred)) draft.leader = preferred
}

function requirePreferred(draft: PartitionDraft): void {
  const [preferred] = draft.replicas
  if (draft.leader === preferred) throw notNeeded('The preferred replica leads already.')
  preferLeader(draft)
  if (draft.leader === preferred) return
  throw new ApiError(
    ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
    `The preferred replica, on broker ${preferred}, is not in sync.`,
  )
}

function requireLeaderless({ leader }: PartitionDraft): void {
  if (leader !== NO_LEADER) throw notNeeded('The partition has a leader.')
}

function notNeeded(reason: string): ApiError {
  return new ApiError(ErrorCode.ELECTION_NOT_NEEDED, reason)
}
