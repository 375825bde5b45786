// Partition reassignments, as a client starts and follows them.
import { setTimeout } from 'node:timers/promises'
import { BROKER_TIMEOUT_MS, type ClusterClient } from '../../client/cluster-client.js'
import { check, isPassing } from '../../client/errors.js'
import {
  AlterPartitionReassignmentsApi,
  DescribeLogDirsApi,
  ListPartitionReassignmentsApi,
} from '../../protocol/generated/apis.js'
import { counted, formatBytes, Progress } from '../output.js'

/** Keeps a request, and the controller's decision, of moderate size. */
const MOVES_PER_REQUEST = 1000
const FIRST_POLL_DELAY_MS = 50
const POLL_DELAY_MS_MAX = 2000

export interface Move {
  readonly topic: string
  readonly partition: number
  /** The replicas that hold the data now. */
  readonly from: readonly number[]
  readonly to: readonly number[]
}

export function nameOf({ topic, partition }: Pick<Move, 'topic' | 'partition'>): string {
  return `${topic}-${partition}`
}

export function addedBy({ from, to }: Move): number[] {
  return to.filter((id) => !from.includes(id))
}

export function byTopic(moves: readonly Move[]): [topic: string, moves: Move[]][] {
  const groups = new Map<string, Move[]>()
  for (const move of moves) {
    const group = groups.get(move.topic) ?? []
    group.push(move)
    groups.set(move.topic, group)
  }
  return [...groups]
}

/** Every move that is under way in the cluster. */
export function listMoves(client: ClusterClient): Promise<Move[]> {
  return client.retrying(async () => {
    const request = { timeoutMs: BROKER_TIMEOUT_MS, topics: null }
    const response = await (await client.controller()).send(ListPartitionReassignmentsApi, request)
    check(response, 'Cannot list the reassignments')
    return response.topics.flatMap(({ name, partitions }) =>
      partitions.map(({ partitionIndex, replicas, addingReplicas, removingReplicas }) => ({
        topic: name,
        partition: partitionIndex,
        from: replicas.filter((id) => !addingReplicas.includes(id)),
        to: replicas.filter((id) => !removingReplicas.includes(id)),
      })),
    )
  })
}

/** Starting a move again changes nothing, so a request whose answer was lost is repeated. */
export async function startMoves(client: ClusterClient, moves: readonly Move[]): Promise<void> {
  for (let first = 0; first < moves.length; first += MOVES_PER_REQUEST) {
    const topics = byTopic(moves.slice(first, first + MOVES_PER_REQUEST)).map(([name, some]) => ({
      name,
      partitions: some.map(({ partition, to }) => ({ partitionIndex: partition, replicas: to })),
    }))
    await client.retrying(async () => {
      const request = { timeoutMs: BROKER_TIMEOUT_MS, allowReplicationFactorChange: true, topics }
      const response = await (
        await client.controller()
      ).send(AlterPartitionReassignmentsApi, request)
      check(response, 'Cannot reassign partitions')
      for (const { name: topic, partitions } of response.responses) {
        for (const answer of partitions) {
          check(answer, `Cannot reassign ${nameOf({ topic, partition: answer.partitionIndex })}`)
        }
      }
    })
  }
}

/** Shows progress until none of them is under way. A move ends when its new replicas are in sync. */
export async function awaitMoves(client: ClusterClient, moves: readonly Move[]): Promise<void> {
  const names = new Set(moves.map(nameOf))
  const progress = new Progress()
  for (let delayMs = FIRST_POLL_DELAY_MS; ; delayMs = Math.min(delayMs * 2, POLL_DELAY_MS_MAX)) {
    const left = (await listMoves(client)).filter((move) => names.has(nameOf(move)))
    const done = `${moves.length - left.length} of ${counted(moves.length, 'partition')} in sync`
    if (left.length === 0) return progress.show(done)
    progress.show(`${done}, ${await describeRest(client, left)}`)
    await setTimeout(delayMs)
  }
}

async function describeRest(client: ClusterClient, moves: readonly Move[]): Promise<string> {
  await client.retrying(() => client.metadata([]))
  const brokerIds = [...new Set(moves.flatMap(({ from, to }) => [...from, ...to]))]
  const sizes = new Map(
    await Promise.all(brokerIds.map(async (id) => [id, await sizesOn(client, id, moves)] as const)),
  )
  const silentId = brokerIds.find((id) => sizes.get(id) === undefined)
  if (silentId !== undefined) return `broker ${silentId} does not answer`
  let bytes = 0
  for (const move of moves) {
    const sizeOn = (id: number): number => sizes.get(id)?.get(nameOf(move)) ?? 0
    const whole = Math.max(...move.from.map(sizeOn))
    for (const id of addedBy(move)) bytes += Math.max(0, whole - sizeOn(id))
  }
  return `${formatBytes(bytes)} to copy`
}

/** Bytes by the name of the partition, or undefined if the broker is down. */
async function sizesOn(client: ClusterClient, brokerId: number, moves: readonly Move[]) {
  const topics = byTopic(moves).map(([topic, some]) => {
    return { topic, partitions: some.map(({ partition }) => partition) }
  })
  try {
    const { results } = await (await client.broker(brokerId)).send(DescribeLogDirsApi, { topics })
    const sizes = new Map<string, number>()
    for (const { name: topic, partitions } of results.flatMap((folder) => folder.topics)) {
      for (const { partitionIndex: partition, partitionSize } of partitions) {
        sizes.set(nameOf({ topic, partition }), partitionSize)
      }
    }
    return sizes
  } catch (error) {
    if (isPassing(error)) return undefined
    throw error
  }
}
