import type { LogEnd, MetadataImage } from '../../metadata/image.js'
import { DAMAGED_END_OFFSET } from '../../metadata/log-ends.js'
import { type BrokerIds, type PartitionDraft, setIsr } from './draft.js'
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

  const longest = longestOf(
    draft,
    active.filter((id) => reportOf(draft, id)?.endOffset !== DAMAGED_END_OFFSET),
  )
  if (longest === undefined) return undefined
  const risk = riskAllowed(draft, active, longest, rules) ?? (forcesUnclean ? 'unclean' : undefined)
  if (risk === undefined) return undefined
  // This log is the truth from now on, whatever the others hold.
  draft.elr = []
  draft.lastKnownElr = []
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
  longest: number,
  rules: TopicRules,
): Risk | undefined {
  const { replicas, elr, lastKnownElr } = draft
  if (replicas.length === 1) return 'soleReplica'
  const hasReported = (id: number) => reportOf(draft, id) !== undefined
  const haveActiveReported = active.every(hasReported)
  if (elr.length === 0 && haveActiveReported && lastKnownElr.every(hasReported)) {
    // A longer log whose broker has gone since it reported is worth the wait.
    const best = reportOf(draft, longest)
    if (
      draft.logEnds.every(
        (report) => report.endOffset === DAMAGED_END_OFFSET || compareEnds(report, best) <= 0,
      )
    )
      return 'recovery'
  }
  const isChoiceClear = haveActiveReported || active.length === 1
  return isChoiceClear && rules.allowsUncleanElection(replicas) ? 'unclean' : undefined
}

/** Among equals, the first. A replica that has not reported comes last. */
function longestOf(draft: PartitionDraft, ids: BrokerIds): number | undefined {
  return ids.toSorted((a, b) => compareEnds(reportOf(draft, b), reportOf(draft, a)))[0]
}

function reportOf({ logEnds }: PartitionDraft, id: number): LogEnd | undefined {
  return logEnds.find(({ brokerId }) => brokerId === id)
}

function compareEnds(a: LogEnd | undefined, b: LogEnd | undefined): number {
  if (!a || !b) return Number(a !== undefined) - Number(b !== undefined)
  return a.lastEpoch - b.lastEpoch || a.endOffset - b.endOffset
}
