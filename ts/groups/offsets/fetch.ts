// One group's part of OffsetFetch. Version 9 added the member and its epoch, and 10 topic ids.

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

export function fetchOffsets(
  op: Operation,
  { groupId, memberId, memberEpoch, topics }: OffsetFetchRequestGroup,
  version: number,
): OffsetFetchResponseGroup {
  const group = op.state.groups.get(groupId)
  if (group?.type === 'consumer' && (memberId !== null || memberEpoch >= 0)) {
    const id = memberId ?? ''
    checkMember(group, id, null)
    if (memberEpoch !== group.assignmentOf(id).memberEpoch) throw staleEpoch(group, id)
  }
  const offsets = op.state.offsets.of(groupId)
  const byId = version >= 10
  return {
    groupId,
    errorCode: ErrorCode.NONE,
    topics: topics ? askedTopics(op, offsets, topics, byId) : allTopics(op, offsets, byId),
  }
}

function askedTopics(
  op: Operation,
  offsets: GroupOffsets,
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
      const stored = offsets.get(storedName)
      const partitions = partitionIndexes.map((index) => partitionOf(index, stored?.get(index)))
      known.push({ name, topicId, partitions })
    }
  }
  return [...known, ...unknown]
}

function allTopics(
  op: Operation,
  offsets: GroupOffsets,
  byId: boolean,
): OffsetFetchResponseTopics[] {
  return [...offsets].flatMap(([name, stored]) => {
    const topicId = byId ? op.image.topicByName(name)?.id : ZERO_UUID
    if (topicId === undefined) return []
    const partitions = Array.from(stored, ([index, offset]) => partitionOf(index, offset))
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
