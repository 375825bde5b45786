import { quoted } from '../../logging/printable.js'
import { ErrorCode } from '../../protocol/errors.js'
import { USE_DEFAULT } from '../../protocol/field-values.js'
import {
  CreatePartitionsApi,
  CreateTopicsApi,
  DeleteTopicsApi,
  MetadataApi,
} from '../../protocol/generated/apis.js'
import type { MetadataResponseTopic } from '../../protocol/generated/metadata.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import { BROKER_TIMEOUT_MS, NO_TOPIC_CODES, type ClusterClient } from '../cluster-client.js'
import { check, isDenial } from '../errors.js'
import type { TopicPartition } from '../topic-partition.js'
import { changeOnce, isRefusal, liveBrokerIds, untilKnown } from './changes.js'
import { readConfigs } from './configs.js'
import { withOffsetRanges, type OffsetRange } from './list-offsets.js'
import { checkTopicSettingNames } from './setting-names.js'

export interface Topic {
  readonly name: string
  readonly id: string
  readonly isInternal: boolean
  readonly partitionCount: number
  /** The fewest replicas that a partition has, since one that is moving has more. */
  readonly replicationFactor: number
}

export interface PartitionDescription extends TopicPartition, OffsetRange {
  readonly leader: number | null
  readonly leaderEpoch: number
  readonly replicas: readonly number[]
  readonly isr: readonly number[]
  readonly offlineReplicas: readonly number[]
}

export interface TopicDescription extends Topic {
  /** Only those that are set on the topic itself. */
  readonly configs: Readonly<Record<string, string | null>>
  readonly partitions: readonly PartitionDescription[]
}

export interface NewTopic {
  readonly name: string
  readonly partitionCount?: number
  readonly replicationFactor?: number
  readonly configs?: ReadonlyMap<string, string>
}

/** In the order of the names, internal ones included. */
export async function listTopics(client: ClusterClient): Promise<Topic[]> {
  const { topics } = await client.retrying(() => client.metadata())
  return topics.map(summaryOf).toSorted((a, b) => (a.name < b.name ? -1 : 1))
}

/** Undefined if there is none. */
export async function findTopic(client: ClusterClient, name: string): Promise<Topic | undefined> {
  const topic = await lookUp(client, name)
  return topic && summaryOf(topic)
}

export async function existingTopic(client: ClusterClient, name: string): Promise<Topic> {
  const topic = await findTopic(client, name)
  if (topic === undefined) throw await client.noTopic(name)
  return topic
}

export async function describeTopic(
  client: ClusterClient,
  name: string,
): Promise<TopicDescription> {
  const topic = await lookUp(client, name)
  if (topic === undefined) throw await client.noTopic(name)
  const placed = topic.partitions
    .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
    .map((partition) => ({
      topic: name,
      partition: partition.partitionIndex,
      leader: partition.leaderId < 0 ? null : partition.leaderId,
      leaderEpoch: partition.leaderEpoch,
      replicas: partition.replicaNodes,
      isr: partition.isrNodes,
      offlineReplicas: partition.offlineReplicas,
    }))
  const [configs, partitions] = await Promise.all([
    readConfigs(client, { type: 'topic', name }),
    withOffsetRanges(client, placed),
  ])
  const own = configs.filter(({ source }) => source === 'topic')
  return {
    ...summaryOf(topic),
    configs: Object.fromEntries(own.map((config) => [config.name, config.value])),
    partitions,
  }
}

/** `topic` is undefined for a user who may create it, and may not describe it. */
export interface Creation {
  readonly isCreated: boolean
  readonly topic: Topic | undefined
}

/** Changes nothing if the name is taken. */
export async function createTopic(
  client: ClusterClient,
  { name, partitionCount, replicationFactor, configs = new Map() }: NewTopic,
): Promise<Creation> {
  let isHidden = false
  const existing = await findTopic(client, name).catch((error: unknown) => {
    if (!isDenial(error)) throw error
    isHidden = true
  })
  if (existing) return { isCreated: false, topic: existing }
  const topic = {
    name,
    numPartitions: partitionCount ?? USE_DEFAULT,
    replicationFactor: replicationFactor ?? USE_DEFAULT,
    configs: Array.from(configs, ([setting, value]) => ({ name: setting, value })),
  }
  const request = { topics: [topic], timeoutMs: BROKER_TIMEOUT_MS }
  const { TOPIC_ALREADY_EXISTS, INVALID_CONFIG } = ErrorCode
  const failure = `Cannot create the topic ${quoted(name)}`
  let isTaken = false
  try {
    await changeOnce(client, failure, 'Create', [TOPIC_ALREADY_EXISTS], async () => {
      return (await (await client.controller()).send(CreateTopicsApi, request)).topics
    })
  } catch (error) {
    if (isRefusal(error, INVALID_CONFIG)) checkTopicSettingNames(configs.keys())
    if (!isRefusal(error, TOPIC_ALREADY_EXISTS)) throw error
    // Another client was quicker, and its topic is just as new to the brokers.
    isTaken = true
  }
  if (isHidden) return { isCreated: !isTaken, topic: undefined }
  let created: Topic | undefined
  await untilSeen(client, name, (seen) => {
    if (seen.partitions.length === 0) return false
    created = summaryOf(seen)
    return seen.partitions.every(({ leaderId }) => leaderId >= 0)
  })
  return { isCreated: !isTaken, topic: created ?? (await existingTopic(client, name)) }
}

/** By its id where the broker allows, so that a topic which has taken the name since is spared. */
export async function deleteTopic(client: ClusterClient, topic: Topic): Promise<void> {
  const { name, id } = topic
  checkNotInternal(topic)
  const topics = [id === ZERO_UUID ? { name } : { name: null, topicId: id }]
  const request = { topics, topicNames: [name], timeoutMs: BROKER_TIMEOUT_MS }
  const goneCodes = [ErrorCode.UNKNOWN_TOPIC_ID, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION]
  await changeOnce(
    client,
    `Cannot delete the topic ${quoted(name)}`,
    'Delete',
    goneCodes,
    async () => {
      return (await (await client.controller()).send(DeleteTopicsApi, request)).responses
    },
  )
  await untilSeen(client, name, (seen) => seen.partitions.length === 0 || seen.topicId !== id)
}

/** `count` is the total, which must be more than the topic has. */
export async function raisePartitionCount(
  client: ClusterClient,
  topic: Topic,
  count: number,
): Promise<void> {
  const { name } = topic
  checkNotInternal(topic)
  const request = { topics: [{ name, count, assignments: null }], timeoutMs: BROKER_TIMEOUT_MS }
  const failure = `Cannot add partitions to ${quoted(name)}`
  await client.retrying(async () => {
    // An attempt whose answer was lost may have taken effect, and the refusal does not tell.
    if ((await existingTopic(client, name)).partitionCount === count) return
    const { results } = await (await client.controller()).send(CreatePartitionsApi, request)
    for (const result of results) check(result, failure, 'Alter')
  })
  await untilSeen(client, name, ({ partitions }) => partitions.length >= count)
}

/** Kafka would do it, and every group or transaction would lose its state. */
export function checkNotInternal({ name, isInternal }: Topic): void {
  if (!isInternal) return
  throw new Error(`The topic ${quoted(name)} is internal: the brokers keep their own state in it.`)
}

function lookUp(client: ClusterClient, name: string): Promise<MetadataResponseTopic | undefined> {
  return client.retrying(async () => {
    const [topic] = (await client.uncheckedMetadata([name])).topics
    if (!topic || NO_TOPIC_CODES.has(topic.errorCode)) return undefined
    check(topic, `Cannot describe the topic ${quoted(name)}`)
    return topic
  })
}

async function untilSeen(
  client: ClusterClient,
  name: string,
  isChanged: (topic: MetadataResponseTopic) => boolean,
): Promise<void> {
  const request = { topics: [{ name }], allowAutoTopicCreation: false }
  await untilKnown(client, await liveBrokerIds(client), async (connection) => {
    return (await connection.send(MetadataApi, request)).topics.every(isChanged)
  })
}

export function summaryOf({ name, topicId, isInternal, partitions }: MetadataResponseTopic): Topic {
  const fewest = partitions.reduce(
    (n, { replicaNodes }) => Math.min(n, replicaNodes.length),
    Infinity,
  )
  return {
    name: name ?? '',
    id: topicId,
    isInternal,
    partitionCount: partitions.length,
    replicationFactor: partitions.length === 0 ? 0 : fewest,
  }
}
