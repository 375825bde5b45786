// Kafka's replication throttle: a rate on each broker, and on each topic the replicas that it binds.
import type { ClusterClient } from '../../client/cluster-client.js'
import type { Connection } from '../../client/connection.js'
import { check } from '../../client/errors.js'
import { quoted } from '../../logging/printable.js'
import { ErrorCode } from '../../protocol/errors.js'
import { DescribeConfigsApi, IncrementalAlterConfigsApi } from '../../protocol/generated/apis.js'
import { addedBy, byTopic, type Move } from './moves.js'

const TOPIC_RESOURCE = 2
const BROKER_RESOURCE = 4
const SET = 0
const DELETE = 1

const LEADER_LIST = 'leader.replication.throttled.replicas'
const FOLLOWER_LIST = 'follower.replication.throttled.replicas'
const RATES = ['leader.replication.throttled.rate', 'follower.replication.throttled.rate']
/** We never write it, so such a list is an operator's standing order. */
const ALL_REPLICAS = '*'

export interface List {
  readonly topic: string
  readonly name: string
  readonly value: string
}

/** Lists go first and leave last: by them a later run knows what an interrupted one left. */
export async function setThrottle(
  client: ClusterClient,
  moves: readonly Move[],
  bytesPerSecond: number,
): Promise<List[]> {
  const standing = (await readLists(client)).filter(({ value }) => value === ALL_REPLICAS)
  const lists = byTopic(moves).flatMap(([topic, some]) => [
    { topic, name: LEADER_LIST, value: listOf(some, ({ from }) => from) },
    { topic, name: FOLLOWER_LIST, value: listOf(some, addedBy) },
  ])
  const written = without(lists, standing)
  await alterLists(client, written, SET)
  await alterRates(client, String(bytesPerSecond))
  return written
}

/**
 * The rates stay for as long as another list needs them. `written` is from `setThrottle`: after a
 * quick move, the broker that is asked may not know of those lists yet.
 */
export async function clearThrottle(
  client: ClusterClient,
  topics: ReadonlySet<string>,
  written: readonly List[],
): Promise<void> {
  const lists = [...written, ...without(await readLists(client), written)]
  const ours = lists.filter(({ topic, value }) => topics.has(topic) && value !== ALL_REPLICAS)
  if (ours.length > 0 && ours.length === lists.length) await alterRates(client, null)
  await alterLists(client, ours, DELETE)
}

function without(lists: readonly List[], others: readonly List[]): List[] {
  const keyOf = ({ topic, name }: List): string => `${topic} ${name}`
  const keys = new Set(others.map(keyOf))
  return lists.filter((list) => !keys.has(keyOf(list)))
}

function listOf(moves: readonly Move[], brokersOf: (move: Move) => readonly number[]): string {
  return moves.flatMap((move) => brokersOf(move).map((id) => `${move.partition}:${id}`)).join()
}

/** Those of every topic that are not empty. */
function readLists(client: ClusterClient): Promise<List[]> {
  return client.retrying(async () => {
    const resources = (await client.metadata()).topics.map(({ name }) => ({
      resourceType: TOPIC_RESOURCE,
      resourceName: name ?? '',
      configurationKeys: [LEADER_LIST, FOLLOWER_LIST],
    }))
    const { results } = await (await client.controller()).send(DescribeConfigsApi, { resources })
    return results.flatMap(({ resourceName: topic, configs, ...verdict }) => {
      if (verdict.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) return []
      check(verdict, `Cannot read the throttle of ${quoted(topic)}`)
      return configs.flatMap(({ name, value }) => (value ? [{ topic, name, value }] : []))
    })
  })
}

async function alterLists(client: ClusterClient, lists: readonly List[], operation: number) {
  for (const topic of new Set(lists.map((list) => list.topic))) {
    const configs = lists
      .filter((list) => list.topic === topic)
      .map(({ name, value }) => ({ name, value: operation === SET ? value : null }))
    await client.retrying(async () => {
      await alter(await client.controller(), TOPIC_RESOURCE, topic, configs)
    })
  }
}

/** Kafka takes a broker's settings only from that broker. */
function alterRates(client: ClusterClient, value: string | null): Promise<void> {
  const configs = RATES.map((name) => ({ name, value }))
  return client.retrying(async () => {
    for (const { nodeId } of (await client.metadata([])).brokers) {
      await alter(await client.broker(nodeId), BROKER_RESOURCE, String(nodeId), configs)
    }
  })
}

/** The value null deletes a setting. */
async function alter(
  connection: Connection,
  resourceType: number,
  resourceName: string,
  changes: readonly { name: string; value: string | null }[],
): Promise<void> {
  const configs = changes.map((change) => {
    return { ...change, configOperation: change.value === null ? DELETE : SET }
  })
  const resources = [{ resourceType, resourceName, configs }]
  const { responses } = await connection.send(IncrementalAlterConfigsApi, { resources })
  const kind = resourceType === TOPIC_RESOURCE ? 'topic' : 'broker'
  for (const response of responses) {
    check(response, `Cannot change the throttle of the ${kind} ${quoted(resourceName)}`)
  }
}
