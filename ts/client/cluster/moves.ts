// Partition reassignments, as a client starts, follows and cancels them.
import { ErrorCode } from '../../protocol/errors.js'
import {
  AlterPartitionReassignmentsApi,
  ListPartitionReassignmentsApi,
} from '../../protocol/generated/apis.js'
import { BROKER_TIMEOUT_MS, type ClusterClient } from '../cluster-client.js'
import type { Connection } from '../connection.js'
import { check } from '../errors.js'
import { byTopic, inPartitionOrder, nameOf, type TopicPartition } from '../topic-partition.js'
import { chunksOf } from './chunks.js'
import { logDirsOf } from './log-dirs.js'

const MOVES_PER_REQUEST = 1000

export interface Move extends TopicPartition {
  /** The replicas that hold the data now. */
  readonly from: readonly number[]
  readonly to: readonly number[]
}

export interface MeasuredMove extends Move {
  /** Over all new replicas. Null if no broker that has the partition answers. */
  readonly bytesLeft: number | null
}

export function addedBy({ from, to }: Move): number[] {
  return to.filter((id) => !from.includes(id))
}

/** The order counts: the first replica is the preferred leader. */
export function areSame(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((id, at) => id === b[at])
}

/** Every move that is under way in the cluster. */
export function listMoves(client: ClusterClient): Promise<Move[]> {
  return client.retrying(() => client.askAny((any) => movesKnownTo(any, BROKER_TIMEOUT_MS)))
}

export async function movesKnownTo(connection: Connection, timeoutMs: number): Promise<Move[]> {
  const request = { timeoutMs, topics: null }
  const response = await connection.send(ListPartitionReassignmentsApi, request, { timeoutMs })
  check(response, 'Cannot list the reassignments')
  const moves = response.topics.flatMap(({ name, partitions }) =>
    partitions.map(({ partitionIndex, replicas, addingReplicas, removingReplicas }) => ({
      topic: name,
      partition: partitionIndex,
      from: replicas.filter((id) => !addingReplicas.includes(id)),
      to: replicas.filter((id) => !removingReplicas.includes(id)),
    })),
  )
  return inPartitionOrder(moves)
}

export async function startMoves(client: ClusterClient, moves: readonly Move[]): Promise<void> {
  await alter(client, moves, ({ to }) => to, 'Cannot reassign')
}

/** Gives those that were still under way. */
export async function cancelMoves(client: ClusterClient, moves: readonly Move[]): Promise<Move[]> {
  const over = await alter(client, moves, () => null, 'Cannot cancel the reassignment of')
  return moves.filter((move) => !over.has(nameOf(move)))
}

/**
 * A request that is repeated changes nothing more, so one whose answer was lost is sent again.
 * Gives the names of the partitions that had no reassignment to cancel.
 */
async function alter(
  client: ClusterClient,
  moves: readonly Move[],
  targetOf: (move: Move) => readonly number[] | null,
  failure: string,
): Promise<Set<string>> {
  const over = new Set<string>()
  for (const chunk of chunksOf(moves, MOVES_PER_REQUEST)) {
    const topics = byTopic(chunk).map(([name, some]) => ({
      name,
      partitions: some.map((one) => ({ partitionIndex: one.partition, replicas: targetOf(one) })),
    }))
    const request = { timeoutMs: BROKER_TIMEOUT_MS, allowReplicationFactorChange: true, topics }
    await client.retrying(async () => {
      const controller = await client.controller()
      const response = await controller.send(AlterPartitionReassignmentsApi, request)
      check(response, `${failure} partitions`, 'Alter')
      for (const { name: topic, partitions } of response.responses) {
        for (const answer of partitions) {
          const name = nameOf({ topic, partition: answer.partitionIndex })
          if (answer.errorCode === ErrorCode.NO_REASSIGNMENT_IN_PROGRESS) over.add(name)
          else check(answer, `${failure} ${name}`, 'Alter')
        }
      }
    })
  }
  return over
}

/** `stalledBy` are the brokers that must answer before these moves can end. */
export async function measureMoves(
  client: ClusterClient,
  moves: readonly Move[],
): Promise<{ moves: MeasuredMove[]; stalledBy: number[] }> {
  await client.retrying(() => client.metadata([]))
  const brokerIds = [...new Set(moves.flatMap(({ from, to }) => [...from, ...to]))]
  const answers = brokerIds.map(async (id) => {
    const dirs = await logDirsOf(client, id, moves)
    return dirs instanceof Error ? [] : [[id, dirs.sizesBytes] as const]
  })
  const sizes = new Map((await Promise.all(answers)).flat())
  const isSilent = (id: number): boolean => !sizes.has(id)
  const stalledBy = moves.flatMap((move) => {
    return move.from.every(isSilent) ? move.from : addedBy(move).filter(isSilent)
  })
  const measured = moves.map((move) => {
    const sizeOn = (id: number): number => sizes.get(id)?.get(nameOf(move)) ?? 0
    const whole = Math.max(...move.from.map(sizeOn))
    const bytes = addedBy(move).reduce((sum, id) => sum + Math.max(0, whole - sizeOn(id)), 0)
    return { ...move, bytesLeft: move.from.every(isSilent) ? null : bytes }
  })
  return { moves: measured, stalledBy: [...new Set(stalledBy)] }
}

export function bytesLeftOf(moves: readonly MeasuredMove[]): number {
  return moves.reduce((sum, { bytesLeft }) => sum + (bytesLeft ?? 0), 0)
}
