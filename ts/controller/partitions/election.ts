import type { LogEnd, MetadataImage } from '../../metadata/image.js'
import { DAMAGED_END_OFFSET } from '../../metadata/log-ends.js'
import { type BrokerIds, type PartitionDraft, setIsr } from './draft.js'
import { logOrderOf } from './log-order.js'
import type { TopicRules } from './topic-rules.js'

/** Why a leader was elected that may lack committed records. */
export type Risk = 'soleReplica' | 'recovery' | 'unclean'

/** Gives a leaderless partition a leader if it may have one (KIP-966). */
export function elect(
  draft: PartitionDraft,
  image: MetadataImage,
  rules: TopicRules,
  forcesUnclean: boolean,
): Risk | undefined {
  const active = draft.replicas.filter((id) => image.isActive(id))
  const complete =
    active.find((id) => draft.isr.includes(id)) ?? active.find((id) => draft.elr.includes(id))
  if (complete !== undefined) {
    lead(draft, complete)
    return undefined
  }

  const compare = logOrderOf(draft.logEnds, draft.lastComplete)
  // Among equals, the first.
  const [longest] = active
    .filter((id) => reportOf(draft, id)?.endOffset !== DAMAGED_END_OFFSET)
    .toSorted((a, b) => compare(reportOf(draft, b), reportOf(draft, a)))
  if (longest === undefined) return undefined
  // A longer log whose broker has gone since it reported is worth the wait.
  const isLongest = draft.logEnds.every((report) => compare(report, reportOf(draft, longest)) <= 0)
  const risk =
    riskAllowed(draft, active, isLongest, rules) ?? (forcesUnclean ? 'unclean' : undefined)
  if (risk === undefined) return undefined
  // After a recovery the others stay on record: until they are in sync, they are the only copies.
  if (risk === 'unclean') {
    // This log is the truth from now on, whatever the others hold.
    draft.elr = []
    draft.lastKnownElr = []
    draft.lastComplete = []
  }
  lead(draft, longest)
  return risk
}

/** The epoch rises even if the same broker led before, since it has restarted in between. */
function lead(draft: PartitionDraft, id: number): void {
  if (draft.isr.length === 0) setIsr(draft, [id])
  draft.leader = id
  draft.raises = 'leaderEpoch'
}

function riskAllowed(
  draft: PartitionDraft,
  active: BrokerIds,
  isLongest: boolean,
  rules: TopicRules,
): Risk | undefined {
  const { replicas, elr, lastKnownElr } = draft
  if (replicas.length === 1) return 'soleReplica'
  const hasReported = (id: number) => reportOf(draft, id) !== undefined
  const haveActiveReported = active.every(hasReported)
  const haveAllReported = haveActiveReported && lastKnownElr.every(hasReported)
  if (elr.length === 0 && haveAllReported && isLongest) return 'recovery'
  const isChoiceClear = haveActiveReported || active.length === 1
  return isChoiceClear && rules.allowsUncleanElection(replicas) ? 'unclean' : undefined
}

function reportOf({ logEnds }: PartitionDraft, id: number): LogEnd | undefined {
  return logEnds.find(({ brokerId }) => brokerId === id)
}
