// A group's committed offsets, as someone who is no member reads and sets them.
import { quoted } from '../../logging/printable.js'
import { ErrorCode } from '../../protocol/errors.js'
import { OffsetCommitApi, OffsetFetchApi } from '../../protocol/generated/apis.js'
import type { ClusterClient } from '../cluster-client.js'
import { chunksOf } from '../cluster/chunks.js'
import { check } from '../errors.js'
import { byTopic, inPartitionOrder, nameOf, type TopicPartition } from '../topic-partition.js'
import { groupInUse, type Group } from './groups.js'
import { withOffsetRanges, type OffsetRange } from './list-offsets.js'

/** Later versions of OffsetFetch and OffsetCommit have only topic ids. */
const BY_NAME = { maxVersion: 9 }
/** Keeps the coordinator's write well below its limit of about a megabyte. */
const COMMITS_PER_REQUEST = 1000

export interface PartitionOffset extends TopicPartition {
  readonly offset: number
}

export interface PartitionLag extends TopicPartition, OffsetRange {
  readonly committedOffset: number | null
  /** Null without a committed offset or without a leader. */
  readonly lag: number | null
  readonly memberId: string | null
}

export interface GroupLag {
  /** The sum of those that are known, or null if none is. */
  readonly lag: number | null
  /** Those that have an offset or a member. */
  readonly partitions: readonly PartitionLag[]
}

/** With `requireStable`, it waits for offsets that an open transaction has sent. */
export function fetchOffsets(
  client: ClusterClient,
  groupId: string,
  requireStable = false,
): Promise<PartitionOffset[]> {
  const failure = `Cannot read the offsets of the group ${quoted(groupId)}`
  const request = { groupId, topics: null, groups: [{ groupId, topics: null }], requireStable }
  return client.retrying(async () => {
    const coordinator = await client.coordinator('group', groupId)
    const response = await coordinator.send(OffsetFetchApi, request, BY_NAME)
    const [answer = response] = response.groups
    check(answer, failure)
    return answer.topics.flatMap(({ name: topic, partitions }) =>
      partitions.flatMap(({ partitionIndex: partition, committedOffset: offset, errorCode }) => {
        check({ errorCode }, failure)
        return offset < 0 ? [] : [{ topic, partition, offset }]
      }),
    )
  })
}

/** Creates the group if there is none. The coordinator refuses while it has members. */
export async function commitOffsets(
  client: ClusterClient,
  groupId: string,
  offsets: readonly PartitionOffset[],
): Promise<void> {
  for (const chunk of chunksOf(offsets, COMMITS_PER_REQUEST)) {
    const topics = byTopic(chunk).map(([name, some]) => ({
      name,
      partitions: some.map(({ partition, offset }) => {
        return { partitionIndex: partition, committedOffset: offset }
      }),
    }))
    await client.retrying(async () => {
      const coordinator = await client.coordinator('group', groupId)
      const response = await coordinator.send(OffsetCommitApi, { groupId, topics }, BY_NAME)
      for (const { name: topic, partitions } of response.topics) {
        for (const answer of partitions) {
          if (answer.errorCode === ErrorCode.UNKNOWN_MEMBER_ID) throw groupInUse(groupId)
          const name = nameOf({ topic, partition: answer.partitionIndex })
          check(answer, `Cannot set the offset of ${name}, though others may have been set`, 'Read')
        }
      }
    })
  }
}

export async function measureLag(client: ClusterClient, group: Group): Promise<GroupLag> {
  const committed = await fetchOffsets(client, group.groupId)
  const assigned = group.members.flatMap(({ memberId, assignment }) =>
    assignment.flatMap(({ topic, partitions }) =>
      partitions.map((partition) => ({ topic, partition, memberId })),
    ),
  )
  const offsets = new Map(committed.map((one) => [nameOf(one), one.offset]))
  const owners = new Map(assigned.map((one) => [nameOf(one), one.memberId]))
  const all = new Map([...committed, ...assigned].map((one) => [nameOf(one), one]))
  // The ends are read after the commits, so a consumer is never seen ahead of them.
  const ranges = await withOffsetRanges(client, inPartitionOrder([...all.values()]))
  const partitions = ranges.map(({ topic, partition, startOffset, endOffset }): PartitionLag => {
    const name = nameOf({ topic, partition })
    const committedOffset = offsets.get(name) ?? null
    const isKnown = committedOffset !== null && endOffset !== null
    const lag = isKnown ? Math.max(0, endOffset - committedOffset) : null
    const memberId = owners.get(name) ?? null
    return { topic, partition, committedOffset, startOffset, endOffset, lag, memberId }
  })
  const lags = partitions.flatMap(({ lag }) => lag ?? [])
  return { lag: lags.length === 0 ? null : lags.reduce((sum, lag) => sum + lag), partitions }
}
