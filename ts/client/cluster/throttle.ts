// Kafka's replication throttle: a rate on each broker, and on each topic the replicas that it binds.
import { ConfigOperation, ResourceType } from '../../config/setting.js'
import { quoted } from '../../logging/printable.js'
import { ErrorCode } from '../../protocol/errors.js'
import { IncrementalAlterConfigsApi } from '../../protocol/generated/apis.js'
import { MAX_LONG_STRINGS, MAX_STRING_BYTES } from '../../protocol/limits.js'
import type { ClusterClient } from '../cluster-client.js'
import type { Connection } from '../connection.js'
import { check, unlessDenied } from '../errors.js'
import { byTopic } from '../topic-partition.js'
import { chunksOf } from './chunks.js'
import { addedBy, listMoves, type Move } from './moves.js'
import { topicValues, type TopicValue as List } from './topic-values.js'

const { SET, DELETE } = ConfigOperation

const LEADER_LIST = 'leader.replication.throttled.replicas'
const FOLLOWER_LIST = 'follower.replication.throttled.replicas'
const RATES = ['leader.replication.throttled.rate', 'follower.replication.throttled.rate']
/** We never write it, so such a list is an operator's standing order. */
const ALL_REPLICAS = '*'

interface Changes {
  readonly resourceName: string
  /** The value null deletes a setting. */
  readonly values: readonly { name: string; value: string | null }[]
}

/** Lists go first and leave last: by them a later run knows what an interrupted one left. */
export async function setThrottle(
  client: ClusterClient,
  moves: readonly Move[],
  bytesPerSecond: number,
): Promise<List[]> {
  const earlier = new Map((await readLists(client)).map((list) => [keyOf(list), list.value]))
  const copying = moves.filter((move) => addedBy(move).length > 0)
  const lists = byTopic(copying)
    .flatMap(([topic, some]) => [
      { topic, name: LEADER_LIST, value: listOf(some, ({ from }) => from) },
      { topic, name: FOLLOWER_LIST, value: listOf(some, addedBy) },
    ])
    .filter((list) => earlier.get(keyOf(list)) !== ALL_REPLICAS)
    .map((list) => widened(list, earlier.get(keyOf(list))))
  await alterLists(client, lists, SET)
  if (copying.length > 0) await alterRates(client, String(bytesPerSecond))
  return lists
}

/**
 * Lifts it from those of the topics in which nothing moves. The rates stay for as long as another
 * list needs them. `written` is from `setThrottle`: after a quick move, the broker that is asked
 * may not know of those lists yet.
 */
export async function clearThrottle(
  client: ClusterClient,
  topics: ReadonlySet<string>,
  written: readonly List[] = [],
): Promise<void> {
  // Whoever may not read the lists has set none, and may still move replicas.
  const known = [...((await unlessDenied(readLists(client))) ?? []), ...written]
  const lists = [...new Map(known.map((list) => [keyOf(list), list])).values()]
  const moving = new Set((await listMoves(client)).map(({ topic }) => topic))
  const ours = lists.filter(({ topic, value }) => {
    return topics.has(topic) && !moving.has(topic) && value !== ALL_REPLICAS
  })
  if (ours.length > 0 && ours.length === lists.length) await alterRates(client, null)
  await alterLists(client, ours, DELETE)
}

function keyOf({ topic, name }: List): string {
  return `${topic} ${name}`
}

function listOf(moves: readonly Move[], brokersOf: (move: Move) => readonly number[]): string {
  return moves.flatMap((move) => brokersOf(move).map((id) => `${move.partition}:${id}`)).join()
}

/** Another move in the same topic keeps its throttle. */
function widened(list: List, earlier: string | undefined): List {
  const value = [...new Set([...(earlier?.split(',') ?? []), ...list.value.split(',')])].join()
  if (value.length <= MAX_STRING_BYTES) return { ...list, value }
  throw new Error(
    `So many replicas of ${quoted(list.topic)} do not fit into ${list.name}. ` +
      `Move fewer partitions at a time, or set it to ${ALL_REPLICAS} first.`,
  )
}

/** Those of every topic that are not empty. */
function readLists(client: ClusterClient): Promise<List[]> {
  return client.retrying(async () => {
    const topics = (await client.uncheckedMetadata()).topics.map(({ name }) => name ?? '')
    return topicValues(client, topics, [LEADER_LIST, FOLLOWER_LIST])
  })
}

async function alterLists(client: ClusterClient, lists: readonly List[], operation: number) {
  for (const some of chunksOf(lists, MAX_LONG_STRINGS)) {
    const changes = [...new Set(some.map(({ topic }) => topic))].map((resourceName) => ({
      resourceName,
      values: some
        .filter(({ topic }) => topic === resourceName)
        .map(({ name, value }) => ({ name, value: operation === SET ? value : null })),
    }))
    await client.retrying(async () => alter(await client.controller(), ResourceType.TOPIC, changes))
  }
}

/** Kafka takes a broker's settings only from that broker. */
function alterRates(client: ClusterClient, value: string | null): Promise<void> {
  const values = RATES.map((name) => ({ name, value }))
  return client.retrying(async () => {
    for (const { nodeId } of (await client.metadata([])).brokers) {
      const changes = [{ resourceName: String(nodeId), values }]
      await alter(await client.broker(nodeId), ResourceType.BROKER, changes)
    }
  })
}

async function alter(connection: Connection, resourceType: number, changes: readonly Changes[]) {
  const resources = changes.map(({ resourceName, values }) => ({
    resourceType,
    resourceName,
    configs: values.map((one) => ({ ...one, configOperation: one.value === null ? DELETE : SET })),
  }))
  const { responses } = await connection.send(IncrementalAlterConfigsApi, { resources })
  const kind = resourceType === ResourceType.TOPIC ? 'topic' : 'broker'
  for (const response of responses) {
    // A topic may be deleted while it moves.
    if (response.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) continue
    check(
      response,
      `Cannot change the throttle of the ${kind} ${quoted(response.resourceName)}`,
      'AlterConfigs',
    )
  }
}
