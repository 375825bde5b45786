import { alterConfigs, readConfigs } from '../../../client/admin/configs.js'
import { withOffsetRanges } from '../../../client/admin/list-offsets.js'
import * as admin from '../../../client/admin/topics.js'
import type { ClusterClient } from '../../../client/cluster-client.js'
import { logDirsOf } from '../../../client/cluster/log-dirs.js'
import { partitionsOf, type PartitionState } from '../../../client/cluster/partitions.js'
import { byTopic, nameOf } from '../../../client/topic-partition.js'
import { quoted } from '../../../logging/printable.js'
import type { MetadataResponse } from '../../../protocol/generated/metadata.js'
import type {
  Empty,
  NewTopic,
  OfTopic,
  Page,
  PartitionRow,
  PartitionsQuery,
  RequestOf,
  Settings,
  TopicRow,
  TopicsQuery,
} from '../../contract.js'
import { ConsoleError } from '../../failure.js'
import { pageOf, sumOf } from './lists.js'

const isOffline = ({ leader }: PartitionState) => leader === null
const isUnderReplicated = (one: PartitionState) => {
  return !isOffline(one) && one.isr.length < one.replicas.length
}

export function troublesOf(states: readonly PartitionState[]) {
  return {
    offlinePartitions: states.filter(isOffline).length,
    underReplicatedPartitions: states.filter(isUnderReplicated).length,
  }
}

export async function partitions(
  client: ClusterClient,
  query: PartitionsQuery,
): Promise<Page<PartitionRow>> {
  const { topic: name, brokerId, isTroubledOnly } = query
  const metadata = await (name === undefined ? client.uncheckedMetadata() : client.metadata([name]))
  const chosen = partitionsOf(metadata)
    .filter(({ replicas }) => brokerId === undefined || replicas.includes(brokerId))
    .filter((one) => !isTroubledOnly || isOffline(one) || isUnderReplicated(one))
  const { rows, total } = pageOf(chosen, query, nameOf)
  return { rows: await measured(client, rows), total }
}

export async function topics(client: ClusterClient, query: TopicsQuery): Promise<Page<TopicRow>> {
  const metadata = await client.uncheckedMetadata()
  const chosen = metadata.topics
    .filter(({ isInternal }) => query.includeInternal || !isInternal)
    .toSorted((a, b) => ((a.name ?? '') < (b.name ?? '') ? -1 : 1))
  const { rows, total } = pageOf(chosen, query, ({ name }) => name ?? '')
  return { rows: await topicRows(client, { ...metadata, topics: [...rows] }), total }
}

export async function topic(client: ClusterClient, { topic: name }: OfTopic): Promise<TopicRow> {
  const [row] = await topicRows(client, await client.metadata([name]))
  if (row === undefined) throw await client.noTopic(name)
  return row
}

export async function topicSettings(client: ClusterClient, request: OfTopic): Promise<Settings> {
  return { settings: await readConfigs(client, { type: 'topic', name: request.topic }) }
}

export async function alterTopicSettings(
  client: ClusterClient,
  request: RequestOf<'alterTopicSettings'>,
): Promise<Settings> {
  const edits = new Map(Object.entries(request.edits))
  await alterConfigs(client, { type: 'topic', name: request.topic }, edits)
  return topicSettings(client, request)
}

export async function createTopic(
  client: ClusterClient,
  { topic: name, settings = {}, ...counts }: NewTopic,
): Promise<Empty> {
  const configs = new Map(Object.entries(settings))
  const { isCreated } = await admin.createTopic(client, { name, configs, ...counts })
  if (isCreated) return {}
  throw new ConsoleError('refused', `The topic ${quoted(name)} exists already.`)
}

export async function deleteTopic(
  client: ClusterClient,
  { topic: name, topicId }: RequestOf<'deleteTopic'>,
): Promise<Empty> {
  const found = await admin.existingTopic(client, name)
  if (found.id !== topicId) {
    throw new ConsoleError('refused', `Another topic has taken the name ${quoted(name)}.`)
  }
  await admin.deleteTopic(client, found)
  return {}
}

async function topicRows(client: ClusterClient, metadata: MetadataResponse): Promise<TopicRow[]> {
  const byName = new Map(byTopic(await measured(client, partitionsOf(metadata))))
  return metadata.topics.map(admin.summaryOf).map((summary) => {
    const rows = byName.get(summary.name) ?? []
    return {
      ...summary,
      ...troublesOf(rows),
      records: sumOf(rows.map((row) => (row.endOffset ?? 0) - (row.startOffset ?? 0))) ?? 0,
      sizeBytes: sumOf(rows.map(({ sizeBytes }) => sizeBytes)),
    }
  })
}

/** Adds offsets and sizes, which each leader has to be asked for. */
async function measured(
  client: ClusterClient,
  states: readonly PartitionState[],
): Promise<PartitionRow[]> {
  const sizesOn = async (id: number) => {
    const led = states.filter(({ leader }) => leader === id)
    const dirs = await logDirsOf(client, id, led)
    return [id, dirs instanceof Error ? undefined : dirs.sizesBytes] as const
  }
  const leaders = [...new Set(states.flatMap(({ leader }) => leader ?? []))]
  const [ranges, sizes] = await Promise.all([
    withOffsetRanges(client, states),
    Promise.all(leaders.map(sizesOn)).then(
      (all) => new Map<number | null, (typeof all)[number][1]>(all),
    ),
  ])
  return ranges.map((one) => ({
    ...one,
    sizeBytes: sizes.get(one.leader)?.get(nameOf(one)) ?? null,
  }))
}
