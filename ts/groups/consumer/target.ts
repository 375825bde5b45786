// The group's epoch, and the target assignment that follows it.

import { ASSIGNORS } from '../assignors/index.js'
import type { Operation } from '../operation.js'
import type { GroupRecord } from '../records/group-record.js'
import type { ConsumerGroup } from './consumer-group.js'
import { MemberState, samePartitions } from './member-assignment.js'
import { epochRecord, targetEpochRecord, targetRecord } from './records.js'
import { heartbeatIntervalOf } from './timing.js'

/**
 * The assignor walks all subscriptions and partitions. Run for each member of a crowd that joins, it
 * would take quadratic time, so from this size on it rests between runs, longer the larger the group.
 */
const LARGE_GROUP_SIZE = 500
/** It handles about 1,000 in a millisecond, so this keeps it to a twentieth of the thread. */
const SIZE_PER_REST_MS = 50
/** What Kafka waits between any two runs. */
const MAX_REST_MS = 1000

/** A member that can expect news heartbeats this many times as often, within the next two limits. */
const PROMPT_HEARTBEATS_PER_INTERVAL = 4
const MAX_PROMPT_INTERVAL_MS = 250
/** From all members of a group together. */
const MAX_PROMPT_HEARTBEATS_PER_MS = 8
/** The members of a large group come and go in bursts. It counts as quiet after this long. */
const BURST_MS = 3000

export function assignorName(op: Operation, group: ConsumerGroup): string {
  const { consumerAssignors } = op.settings
  const preferred = group.preferredAssignor
  return consumerAssignors.find((name) => name === preferred) ?? consumerAssignors[0]!
}

/** Raises the group's epoch if its members have changed, or its topics. */
export function updateGroupEpoch(op: Operation, group: ConsumerGroup, hasChanged: boolean): void {
  const { hash } = group.subscriptions.topics(op.image)
  if (hasChanged || hash !== group.metadataHash) {
    op.write([epochRecord(group.groupId, group.groupEpoch + 1, hash)])
  }
}

/** Brings the target assignment up to the group's epoch, unless the assignor is resting. */
export function updateTarget(op: Operation, group: ConsumerGroup, callerId: string): void {
  if (group.assignmentEpoch >= group.groupEpoch) return
  const last = group.lastAssignorRun
  const isResting = last && op.now.monotonicMs < last.atMs + restMs(last.size)
  if (isResting && !holdsUpGroup(group, callerId, last.partitionCount)) return

  const { partitionCounts } = group.subscriptions.topics(op.image)
  const members = Array.from(group.members, ([memberId, member]) => ({
    memberId,
    instanceId: member.instanceId,
    topicIds: group.subscriptions.topicIdsOf(memberId, member, op.image),
    assignment: group.targetOf(memberId),
  }))
  const targets = ASSIGNORS.get(assignorName(op, group))!.assign(members, partitionCounts)
  const records: GroupRecord[] = []
  for (const [memberId, target] of targets) {
    if (samePartitions(target, group.targetOf(memberId))) continue
    records.push(targetRecord(group.groupId, memberId, target))
  }
  // The epoch comes last: if a crash cuts the records off, the assignor runs again.
  op.writeEach([...records, targetEpochRecord(group.groupId, group.groupEpoch, op.now.wallMs)])

  let partitionCount = 0
  for (const count of partitionCounts.values()) partitionCount += count
  const size = members.reduce((sum, { topicIds }) => sum + 1 + topicIds.size, partitionCount)
  group.lastAssignorRun = { atMs: op.now.monotonicMs, size, partitionCount }
}

/**
 * The first of a crowd gets every partition, and the others wait until it is told to give them up.
 * Only one member can hold most partitions, so running the assignor for it stays cheap.
 */
function holdsUpGroup(group: ConsumerGroup, memberId: string, partitionCount: number): boolean {
  let held = 0
  for (const partitions of group.assignmentOf(memberId).assigned.values()) held += partitions.size
  return 2 * held > partitionCount
}

function restMs(size: number): number {
  return size < LARGE_GROUP_SIZE ? 0 : Math.min(size / SIZE_PER_REST_MS, MAX_REST_MS)
}

/**
 * A member learns of a change only from a heartbeat, so a rebalance takes several intervals. A
 * member that waits for partitions, or whose large group is changing, is asked back sooner.
 */
export function heartbeatIntervalMs(op: Operation, group: ConsumerGroup, memberId: string): number {
  const configuredMs = heartbeatIntervalOf(op, group.groupId)
  const last = group.lastAssignorRun
  const expectsNews =
    group.assignmentOf(memberId).state === MemberState.UNRELEASED_PARTITIONS ||
    (last && last.size >= LARGE_GROUP_SIZE && op.now.monotonicMs < last.atMs + BURST_MS)
  if (!expectsNews) return configuredMs
  const promptMs = Math.min(configuredMs / PROMPT_HEARTBEATS_PER_INTERVAL, MAX_PROMPT_INTERVAL_MS)
  const affordableMs = group.members.size / MAX_PROMPT_HEARTBEATS_PER_MS
  return Math.min(configuredMs, Math.ceil(Math.max(promptMs, affordableMs)))
}
