import { effectiveMinIsr } from '../../metadata/min-isr.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import {
  type BrokerIds,
  isComplete,
  type PartitionDraft,
  removeReplicas,
  without,
  mayBeNeeded,
} from './draft.js'
import type { TopicRules } from './topic-rules.js'

/**
 * Grows the replicas to hold the target too. It replaces a reassignment under way: what that one
 * added in vain goes at once if no record can depend on it, and is else both adding and removing.
 */
export function beginReassignment(draft: PartitionDraft, target: BrokerIds): void {
  const needless = without(draft.adding, target).filter((id) => !mayBeNeeded(draft, id))
  removeReplicas(draft, needless)
  const original = without(draft.replicas, draft.adding)
  draft.removing = without(draft.replicas, target).toSorted(ascending)
  draft.replicas = [...target, ...draft.removing]
  draft.adding = without(draft.replicas, original).toSorted(ascending)
}

/** Shrinks the replicas to the target, once enough of the target is in sync. */
export function completeReassignment(draft: PartitionDraft, rules: TopicRules): void {
  if (!isReassigning(draft)) return
  const target = without(draft.replicas, draft.removing)
  const lagging = without(target, draft.isr)
  if (lagging.some((id) => draft.adding.includes(id))) return
  // With fewer replicas than before, none that is in sync goes while one that stays is not.
  const isDecrease = draft.removing.length > draft.adding.length
  const needed = isDecrease ? target.length : Math.min(rules.highestMinIsr(target), target.length)
  if (target.length - lagging.length < needed) return
  removeReplicas(draft, draft.removing)
  draft.adding = []
}

/** Returns to the replicas from before the reassignment. Throws ApiError. */
export function cancelReassignment(draft: PartitionDraft, rules: TopicRules): void {
  if (!isReassigning(draft)) {
    throw new ApiError(
      ErrorCode.NO_REASSIGNMENT_IN_PROGRESS,
      'This partition is not being reassigned.',
    )
  }
  const original = without(draft.replicas, draft.adding)
  const complete = original.filter((id) => isComplete(draft, id))
  const isUnsafe =
    complete.length < effectiveMinIsr(draft, rules.highestMinIsr(original)) &&
    draft.adding.some((id) => mayBeNeeded(draft, id))
  if (isUnsafe && !rules.allowsUncleanElection(draft.replicas)) {
    throw new ApiError(
      ErrorCode.INVALID_REPLICA_ASSIGNMENT,
      'Cancelling would leave committed records on fewer replicas than min.insync.replicas. ' +
        'Let the former replicas catch up first, or set unclean.leader.election.enable.',
    )
  }
  removeReplicas(draft, draft.adding)
  draft.removing = []
}

function isReassigning({ adding, removing }: PartitionDraft): boolean {
  return adding.length + removing.length > 0
}

function ascending(a: number, b: number): number {
  return a - b
}
