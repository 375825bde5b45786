// What a member of a consumer group holds, and how that is written in records and responses.

import type { Assignment } from '../assignors/index.js'
import type {
  ConsumerGroupCurrentMemberAssignmentValue,
  TopicPartition,
  TopicPartitions,
} from '../records/group-record.js'

/** By topic id and partition: the member epoch in which the member got it. No topic is empty. */
export type Holdings = ReadonlyMap<string, ReadonlyMap<number, number>>

/** The numbers are Kafka's, in its records. */
export const MemberState = {
  /** It holds its target of its epoch. */
  STABLE: 0,
  /** It must give partitions up before it moves to the next epoch. */
  UNREVOKED_PARTITIONS: 1,
  /** It is in the new epoch, and waits for others to give up partitions of its target. */
  UNRELEASED_PARTITIONS: 2,
} as const

/** Member epochs that mean something else. */
export const JOIN_EPOCH = 0
export const LEAVE_EPOCH = -1
/** A static member has left, and its partitions are kept for its return. */
export const STATIC_LEAVE_EPOCH = -2

export interface MemberAssignment {
  readonly memberEpoch: number
  readonly previousMemberEpoch: number
  readonly state: number
  readonly assigned: Holdings
  /** It has been told to give these up, and has not confirmed that. They are still its own. */
  readonly revoking: Holdings
}

export const NOTHING: ReadonlyMap<string, never> = new Map<string, never>()

export const UNASSIGNED: MemberAssignment = {
  memberEpoch: JOIN_EPOCH,
  previousMemberEpoch: -1,
  state: MemberState.STABLE,
  assigned: NOTHING,
  revoking: NOTHING,
}

export function hold(
  holdings: Map<string, Map<number, number>>,
  topicId: string,
  partition: number,
  epoch: number,
): void {
  const partitions = holdings.get(topicId)
  if (partitions) partitions.set(partition, epoch)
  else holdings.set(topicId, new Map([[partition, epoch]]))
}

export function forEachPartition(
  partitionsByTopic: Assignment | Holdings,
  visit: (topicId: string, partition: number) => void,
): void {
  for (const [topicId, partitions] of partitionsByTopic) {
    for (const partition of partitions.keys()) visit(topicId, partition)
  }
}

export function samePartitions(a: Assignment | Holdings, b: Assignment | Holdings): boolean {
  if (a === b) return true
  if (a.size !== b.size) return false
  for (const [topicId, partitions] of a) {
    const others = b.get(topicId)
    if (others?.size !== partitions.size) return false
    for (const partition of partitions.keys()) if (!others.has(partition)) return false
  }
  return true
}

export function listPartitions(partitionsByTopic: Assignment | Holdings): TopicPartition[] {
  const list: TopicPartition[] = []
  for (const [topicId, partitions] of partitionsByTopic) {
    list.push({ topicId, partitions: [...partitions.keys()].toSorted((a, b) => a - b) })
  }
  return list
}

export function assignmentValue(
  assignment: MemberAssignment,
): ConsumerGroupCurrentMemberAssignmentValue {
  return {
    memberEpoch: assignment.memberEpoch,
    previousMemberEpoch: assignment.previousMemberEpoch,
    state: assignment.state,
    assignedPartitions: listHoldings(assignment.assigned),
    partitionsPendingRevocation: listHoldings(assignment.revoking),
  }
}

export function assignmentFrom(value: ConsumerGroupCurrentMemberAssignmentValue): MemberAssignment {
  return {
    memberEpoch: value.memberEpoch,
    previousMemberEpoch: value.previousMemberEpoch,
    state: value.state,
    assigned: holdingsFrom(value.assignedPartitions, value.memberEpoch),
    revoking: holdingsFrom(value.partitionsPendingRevocation, value.memberEpoch),
  }
}

function listHoldings(holdings: Holdings): TopicPartitions[] {
  return Array.from(holdings, ([topicId, epochs]) => ({
    topicId,
    partitions: [...epochs.keys()],
    assignmentEpochs: [...epochs.values()],
  }))
}

function holdingsFrom(list: readonly TopicPartitions[], memberEpoch: number): Holdings {
  return new Map(
    list.map(({ topicId, partitions, assignmentEpochs }) => [
      topicId,
      new Map(partitions.map((partition, i) => [partition, assignmentEpochs?.[i] ?? memberEpoch])),
    ]),
  )
}
