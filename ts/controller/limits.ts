import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { DecisionContext, Outcome } from './decision.js'

/** As in Kafka. */
export const MAX_PARTITIONS_PER_REQUEST = 10_000

/** The most that the setting allows. Every broker holds the whole image in memory, and reads it at each start. */
export const MAX_PARTITIONS_PER_CLUSTER = 200_000

export function checkRequestSize(partitions: number): void {
  if (partitions <= MAX_PARTITIONS_PER_REQUEST) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `One request creates at most ${MAX_PARTITIONS_PER_REQUEST} partitions, and this asks for ${partitions}.`,
  )
}

export function checkClusterSize(
  partitions: number,
  added: number,
  { maxPartitions }: DecisionContext,
): void {
  if (partitions + added <= maxPartitions) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `A cluster has at most ${maxPartitions} partitions (klamm.cluster.max.partitions), and this one has ${partitions} already.`,
  )
}

/** Why a limit or a policy has refused a part of a request: an item of the response, or of its lists. */
export function limitMetIn(response: unknown): string | undefined {
  if (typeof response !== 'object' || response === null) return undefined
  const lists: unknown[] = Array.isArray(response) ? [response] : Object.values(response)
  for (const parts of lists) {
    if (!Array.isArray(parts)) continue
    const refused: Outcome | undefined = parts.find(
      (part) => part?.errorCode === ErrorCode.POLICY_VIOLATION,
    )
    if (refused !== undefined) return refused.errorMessage ?? undefined
  }
  return undefined
}

/** For a request that names partitions which exist. It may name all that a cluster can have. */
export function checkPartitionCount(topics: readonly { partitions: readonly unknown[] }[]): void {
  const count = topics.reduce((sum, { partitions }) => sum + Math.max(partitions.length, 1), 0)
  if (count <= MAX_PARTITIONS_PER_CLUSTER) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `One request names at most ${MAX_PARTITIONS_PER_CLUSTER} partitions, and this names ${count}.`,
  )
}
