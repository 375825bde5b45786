import { type LogEnd, NO_LEADER, type PartitionImage } from '../../metadata/image.js'

export type BrokerIds = readonly number[]

const NONE: readonly never[] = []

/** A partition while a decision changes it. Its lists are replaced, never edited. */
export interface PartitionDraft {
  readonly before: PartitionImage
  leader: number
  replicas: BrokerIds
  isr: BrokerIds
  elr: BrokerIds
  lastKnownElr: BrokerIds
  lastComplete: BrokerIds
  adding: BrokerIds
  removing: BrokerIds
  logEnds: readonly LogEnd[]
  /** An epoch that rises even if nothing else changes. The leader's takes the partition's along. */
  raises: 'leaderEpoch' | 'partitionEpoch' | undefined
}

export function draftOf(before: PartitionImage): PartitionDraft {
  return {
    before,
    leader: before.leader,
    replicas: before.replicas,
    isr: before.isr,
    elr: before.elr ?? NONE,
    lastKnownElr: before.lastKnownElr ?? NONE,
    lastComplete: before.lastComplete ?? NONE,
    adding: before.adding ?? NONE,
    removing: before.removing ?? NONE,
    logEnds: before.logEnds ?? NONE,
    raises: undefined,
  }
}

const OPTIONAL_LISTS = ['elr', 'lastKnownElr', 'lastComplete', 'adding', 'removing'] as const

/** Gives `before` itself if nothing has changed. */
export function finish(draft: PartitionDraft): PartitionImage {
  const { before, leader, replicas, isr, logEnds } = draft
  const isNewEpoch = draft.raises === 'leaderEpoch' || leader !== before.leader
  const isUnchanged =
    !isNewEpoch &&
    draft.raises === undefined &&
    isSame(isr, before.isr) &&
    isSame(replicas, before.replicas) &&
    isSame(logEnds, before.logEnds) &&
    OPTIONAL_LISTS.every((name) => isSame(draft[name], before[name]))
  if (isUnchanged) return before
  const state: { -readonly [Key in keyof PartitionImage]: PartitionImage[Key] } = {
    leader,
    leaderEpoch: before.leaderEpoch + Number(isNewEpoch),
    partitionEpoch: before.partitionEpoch + 1,
    replicas,
    isr,
  }
  for (const name of OPTIONAL_LISTS) if (draft[name].length > 0) state[name] = draft[name]
  if (leader === NO_LEADER && logEnds.length > 0) state.logEnds = logEnds
  return state
}

/** Those who leave hold every committed record, so they stay eligible until more are committed. */
export function setIsr(draft: PartitionDraft, isr: BrokerIds): void {
  draft.elr = without([...draft.elr, ...draft.isr], isr)
  draft.lastKnownElr = without(draft.lastKnownElr, isr)
  draft.lastComplete = without(draft.lastComplete, isr)
  draft.isr = isr
  if (!isr.includes(draft.leader)) draft.leader = NO_LEADER
}

/** For replicas whose logs are gone, or are about to go. */
export function forget(draft: PartitionDraft, ids: BrokerIds): void {
  setIsr(draft, without(draft.isr, ids))
  draft.elr = without(draft.elr, ids)
  draft.lastKnownElr = without(draft.lastKnownElr, ids)
  draft.lastComplete = without(draft.lastComplete, ids)
  draft.logEnds = draft.logEnds.filter(({ brokerId }) => !ids.includes(brokerId))
}

/** For a replica that may have lost the end of its log, and may still have the longest one. */
export function distrust(draft: PartitionDraft, id: number): void {
  const wasComplete = isComplete(draft, id) || draft.lastComplete.includes(id)
  const mattered =
    wasComplete ||
    draft.lastKnownElr.includes(id) ||
    draft.logEnds.some(({ brokerId }) => brokerId === id)
  if (!mattered) return
  forget(draft, [id])
  draft.lastKnownElr = [...draft.lastKnownElr, id]
  if (wasComplete) draft.lastComplete = [...draft.lastComplete, id]
}

/**
 * A removed replica deletes its log. The new leader epoch makes the leader forget how far it had
 * fetched, which would otherwise admit it to the ISR, empty, if it were added again.
 */
export function removeReplicas(draft: PartitionDraft, ids: BrokerIds): void {
  if (ids.length === 0) return
  forget(draft, ids)
  draft.replicas = without(draft.replicas, ids)
  draft.adding = without(draft.adding, ids)
  draft.removing = without(draft.removing, ids)
  draft.raises = 'leaderEpoch'
}

/** Whether this replica is known to hold every committed record. */
export function isComplete({ isr, elr }: PartitionDraft, id: number): boolean {
  return isr.includes(id) || elr.includes(id)
}

/** Whether this replica may hold committed records that no other has. */
export function mayBeNeeded(draft: PartitionDraft, id: number): boolean {
  return isComplete(draft, id) || draft.lastKnownElr.includes(id)
}

export function without(ids: BrokerIds, others: BrokerIds): BrokerIds {
  return ids.length === 0 ? ids : ids.filter((id) => !others.includes(id))
}

function isSame<Item>(a: readonly Item[], b: readonly Item[] = NONE): boolean {
  return a === b || (a.length === b.length && a.every((item, at) => item === b[at]))
}
