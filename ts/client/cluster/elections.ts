import { ApiError, ErrorCode, errorName } from '../../protocol/errors.js'
import { ElectionType as WireType } from '../../protocol/field-values.js'
import { ElectLeadersApi } from '../../protocol/generated/apis.js'
import { BROKER_TIMEOUT_MS, type ClusterClient } from '../cluster-client.js'
import { check, isPassing } from '../errors.js'
import { byTopic, nameOf, type TopicPartition } from '../topic-partition.js'
import { chunksOf } from './chunks.js'
import { settledStates, type PartitionState } from './partitions.js'

const ELECTION_TYPES = { preferred: WireType.PREFERRED, unclean: WireType.UNCLEAN }
const PARTITIONS_PER_REQUEST = 1000

export type ElectionType = keyof typeof ELECTION_TYPES

export interface Election extends TopicPartition {
  readonly previousLeader: number | null
  readonly leader: number | null
  /** Why the controller refused it. */
  readonly error: string | null
}

export function needsElection(type: ElectionType, { leader, replicas }: PartitionState): boolean {
  return type === 'unclean' ? leader === null : leader !== replicas[0]
}

export async function electLeaders(
  client: ClusterClient,
  type: ElectionType,
  partitions: readonly PartitionState[],
): Promise<Election[]> {
  const errors = new Map<string, string>()
  for (const chunk of chunksOf(partitions, PARTITIONS_PER_REQUEST)) {
    for (const [name, error] of await client.retrying(() => refusalsOf(client, type, chunk))) {
      errors.set(name, error)
    }
  }
  const ends = await settledStates(client, partitions, (before, now) => {
    return errors.has(nameOf(before)) || !needsElection(type, now)
  })
  return ends.map(([before, { topic, partition, leader }]) => {
    const error = errors.get(nameOf(before)) ?? null
    return { topic, partition, previousLeader: before.leader, leader, error }
  })
}

async function refusalsOf(
  client: ClusterClient,
  type: ElectionType,
  partitions: readonly TopicPartition[],
): Promise<Map<string, string>> {
  const topicPartitions = byTopic(partitions).map(([topic, some]) => {
    return { topic, partitions: some.map(({ partition }) => partition) }
  })
  const request = {
    electionType: ELECTION_TYPES[type],
    topicPartitions,
    timeoutMs: BROKER_TIMEOUT_MS,
  }
  const response = await (await client.controller()).send(ElectLeadersApi, request)
  check(response, 'Cannot elect leaders', 'Alter')
  const refusals = new Map<string, string>()
  for (const { topic, partitionResult } of response.replicaElectionResults) {
    for (const { partitionId: partition, errorCode, errorMessage } of partitionResult) {
      // A repeated request finds its own work done.
      if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.ELECTION_NOT_NEEDED) continue
      const refusal = new ApiError(errorCode, errorMessage || errorName(errorCode))
      if (isPassing(refusal)) throw refusal
      refusals.set(nameOf({ topic, partition }), refusal.message)
    }
  }
  return refusals
}
