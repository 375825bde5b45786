// One group's part of OffsetFetch. Version 7 added stable offsets (KIP-447), 9 the member and its
// epoch, and 10 topic ids.

import { ErrorCode } from '../../protocol/errors.js'
import type {
  OffsetFetchRequestGroup,
  OffsetFetchRequestTopics,
  OffsetFetchResponseGroup,
  OffsetFetchResponsePartitions,
  OffsetFetchResponseTopics,
} from '../../protocol/generated/offset-fetch.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import type { Operation } from '../operation.js'
import type { OffsetCommitValue } from '../records/group-record.js'
import { checkMember } from '../refusals.js'
import { staleEpoch } from './commit-fencing.js'
import type { GroupOffsets } from './offset-store.js'

export interface GroupOffsetFetch extends OffsetFetchRequestGroup {
  /** Whether to withhold an offset that an open transaction may yet replace. */
  readonly requireStable: boolean
}

type Lookup = (topic: string, partitionIndex: number) => OffsetFetchResponsePartitions

export function fetchOffsets(
  op: Operation,
  { groupId, memberId, memberEpoch, topics, requireStable }: GroupOffsetFetch,
  version: number,
): OffsetFetchResponseGroup {
  const group = op.state.groups.get(groupId)
  if (group?.type === 'consumer' && (memberId !== null || memberEpoch >= 0)) {
    const id = memberId ?? ''
    checkMember(group, id, null)
    if (memberEpoch !== group.assignmentOf(id).memberEpoch) throw staleEpoch(group, id)
  }
  const offsets = op.state.offsets.of(groupId)
  const lookUp: Lookup = (topic, index) =>
    requireStable && op.state.offsets.isPending(groupId, topic, index)
      ? partitionOf(index, undefined, ErrorCode.UNSTABLE_OFFSET_COMMIT)
      : partitionOf(index, offsets.get(topic)?.get(index))
  const byId = version >= 10
  return {
    groupId,
    errorCode: ErrorCode.NONE,
    topics: topics ? askedTopics(op, lookUp, topics, byId) : allTopics(op, lookUp, offsets, byId),
  }
}

function askedTopics(
  op: Operation,
  lookUp: Lookup,
  topics: readonly OffsetFetchRequestTopics[],
  byId: boolean,
): OffsetFetchResponseTopics[] {
  const known: OffsetFetchResponseTopics[] = []
  const unknown: OffsetFetchResponseTopics[] = []
  for (const { name, topicId, partitionIndexes } of topics) {
    const storedName = byId ? op.image.topicById(topicId)?.name : name
    if (storedName === undefined) {
      const partitions = partitionIndexes.map((index) =>
        partitionOf(index, undefined, ErrorCode.UNKNOWN_TOPIC_ID),
      )
      unknown.push({ name, topicId, partitions })
    } else {
      const partitions = partitionIndexes.map((index) => lookUp(storedName, index))
      known.push({ name, topicId, partitions })
    }
  }
  return [...known, ...unknown]
}

/** As in Kafka, a partition that has only a pending offset is not listed. */
function allTopics(
  op: Operation,
  lookUp: Lookup,
  offsets: GroupOffsets,
  byId: boolean,
): OffsetFetchResponseTopics[] {
  return [...offsets].flatMap(([name, stored]) => {
    const topicId = byId ? op.image.topicByName(name)?.id : ZERO_UUID
    if (topicId === undefined) return []
    const partitions = Array.from(stored.keys(), (index) => lookUp(name, index))
    return [{ name, topicId, partitions }]
  })
}

/** Clients expect every partition that they asked for, with -1 and no error if it has no offset. */
function partitionOf(
  partitionIndex: number,
  offset: OffsetCommitValue | undefined,
  errorCode: number = ErrorCode.NONE,
): OffsetFetchResponsePartitions {
  return {
    partitionIndex,
    committedOffset: offset?.offset ?? -1,
    committedLeaderEpoch: offset?.leaderEpoch ?? -1,
    metadata: offset?.metadata ?? '',
    errorCode,
  }
}
