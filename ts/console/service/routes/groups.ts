import { commitOffsets, fetchOffsets, measureLag } from '../../../client/admin/group-offsets.js'
import * as admin from '../../../client/admin/groups.js'
import { LATEST, listOffsets } from '../../../client/admin/list-offsets.js'
import { planReset } from '../../../client/admin/reset-plan.js'
import type { ClusterClient } from '../../../client/cluster-client.js'
import { chunksOf } from '../../../client/cluster/chunks.js'
import { unlessDenied } from '../../../client/errors.js'
import { byTopic, nameOf } from '../../../client/topic-partition.js'
import { quoted } from '../../../logging/printable.js'
import type {
  Empty,
  GroupDetail,
  GroupOffsetsQuery,
  GroupsQuery,
  MemberRow,
  OffsetRow,
  OfGroup,
  Page,
  RequestOf,
  Reset,
  ResetResult,
  ResponseOf,
} from '../../contract.js'
import { ConsoleError } from '../../failure.js'
import { findingsOf } from '../findings/findings.js'
import { ROWS_MAX } from '../requests.js'
import { pageOf, sumOf } from './lists.js'

/** Groups whose offsets are asked for, and held, at once. */
const GROUPS_AT_ONCE = 50

export async function groups(
  client: ClusterClient,
  query: GroupsQuery,
): Promise<ResponseOf<'groups'>> {
  const { groups: all, isComplete } = await admin.listGroups(client)
  const chosen = query.topic === undefined ? all : await readersOf(client, query.topic, all)
  const { rows: listed, total } = pageOf(chosen, query, ({ groupId }) => groupId)
  const rows = []
  for (const some of chunksOf(listed, GROUPS_AT_ONCE)) rows.push(...(await groupRows(client, some)))
  return { rows, total, isComplete }
}

export async function group(client: ClusterClient, { groupId }: OfGroup): Promise<GroupDetail> {
  const found = await listedGroup(client, groupId)
  const { members, ...summary } = found
  const { lag, partitions } = await measureLag(client, found)
  const topics = byTopic(partitions).slice(0, ROWS_MAX)
  return {
    ...summary,
    memberCount: members.length,
    lag,
    topics: topics.map(([topic, some]) => ({ topic, lag: sumOf(some.map((one) => one.lag)) })),
    findings: await findingsOf(client, found, partitions),
  }
}

export async function groupMembers(
  client: ClusterClient,
  query: RequestOf<'groupMembers'>,
): Promise<Page<MemberRow>> {
  const found = await listedGroup(client, query.groupId)
  const { partitions } = await measureLag(client, found)
  const { rows, total } = pageOf(found.members, query, ({ memberId, instanceId, clientId, host }) =>
    [memberId, instanceId, clientId, host].join('\n'),
  )
  const withLag = (member: admin.Member): MemberRow => {
    const own = partitions.filter(({ memberId }) => memberId === member.memberId)
    return { ...member, lag: sumOf(own.map(({ lag }) => lag)) }
  }
  return { rows: rows.map(withLag), total }
}

export async function groupOffsets(
  client: ClusterClient,
  query: GroupOffsetsQuery,
): Promise<Page<OffsetRow>> {
  const { partitions } = await measureLag(client, await listedGroup(client, query.groupId))
  const sorted =
    query.sort === 'lag' ? partitions.toSorted((a, b) => (b.lag ?? -1) - (a.lag ?? -1)) : partitions
  return pageOf(sorted, query, nameOf)
}

export async function resetOffsets(
  client: ClusterClient,
  { groupId, target, topic, partitions, isDryRun }: Reset,
): Promise<ResetResult> {
  if (partitions !== undefined && topic === undefined) {
    throw new ConsoleError('invalid', 'Name the topic that these partitions belong to.')
  }
  const { members } = await listedGroup(client, groupId)
  if (members.length > 0 && !isDryRun) throw admin.groupInUse(groupId)
  const choices = topic === undefined ? undefined : [{ topic, partitions }]
  const plan = await planReset(client, await fetchOffsets(client, groupId), target, choices)
  if (plan.length === 0) {
    throw new ConsoleError('refused', `The group ${quoted(groupId)} has no such offsets to move.`)
  }
  if (!isDryRun) await commitOffsets(client, groupId, plan)
  return { rows: plan.slice(0, ROWS_MAX), total: plan.length }
}

export async function deleteGroup(client: ClusterClient, { groupId }: OfGroup): Promise<Empty> {
  await listedGroup(client, groupId)
  await admin.deleteGroup(client, groupId)
  return {}
}

/** The list comes first, since to ask for a coordinator may create the offsets topic. */
async function listedGroup(client: ClusterClient, groupId: string) {
  const { groups: all, isComplete } = await admin.listGroups(client)
  const listed = all.find((one) => one.groupId === groupId)
  if (listed === undefined && !isComplete) {
    throw new ConsoleError(
      'unavailable',
      `No broker lists the group ${quoted(groupId)}. A partition of __consumer_offsets is ` +
        'offline, so it may have no coordinator, and then it cannot move.',
    )
  }
  if (listed === undefined) throw await admin.noGroup(client, groupId)
  return { ...(await admin.existingGroup(client, groupId)), coordinator: listed.coordinator }
}

function offsetsOf(client: ClusterClient, { groupId }: admin.ListedGroup) {
  return unlessDenied(fetchOffsets(client, groupId)).then((offsets) => offsets ?? [])
}

async function readersOf(client: ClusterClient, topic: string, all: readonly admin.ListedGroup[]) {
  const readers: admin.ListedGroup[] = []
  for (const some of chunksOf(all, GROUPS_AT_ONCE)) {
    const offsets = await Promise.all(some.map((one) => offsetsOf(client, one)))
    readers.push(...some.filter((_, at) => offsets[at]?.some((one) => one.topic === topic)))
  }
  return readers
}

/** Groups share topics, so the ends are asked for once. */
async function groupRows(client: ClusterClient, listed: readonly admin.ListedGroup[]) {
  const described = await Promise.all(
    listed.map(async (one) => ({
      one,
      found: await unlessDenied(admin.findGroup(client, one.groupId)),
      offsets: await offsetsOf(client, one),
    })),
  )
  const read = new Map(described.flatMap(({ offsets }) => offsets).map((it) => [nameOf(it), it]))
  const ends = await listOffsets(client, [...read.values()], LATEST)
  return described.map(({ one, found, offsets }) => {
    const lags = offsets.map((committed) => {
      const end = ends.get(nameOf(committed))
      return end === undefined ? null : Math.max(0, end - committed.offset)
    })
    return { ...one, memberCount: found?.members.length ?? null, lag: sumOf(lags) }
  })
}
