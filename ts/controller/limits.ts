import { ApiError, ErrorCode } from '../protocol/errors.js'

/** As in Kafka. */
export const MAX_PARTITIONS_PER_REQUEST = 10_000

/** Every broker holds the whole image in memory, and reads it at each start. */
export const MAX_PARTITIONS_PER_CLUSTER = 200_000

export function checkRequestSize(partitions: number): void {
  if (partitions <= MAX_PARTITIONS_PER_REQUEST) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `One request creates at most ${MAX_PARTITIONS_PER_REQUEST} partitions, and this asks for ${partitions}.`,
  )
}

export function checkClusterSize(partitions: number, added: number): void {
  if (partitions + added <= MAX_PARTITIONS_PER_CLUSTER) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `A cluster has at most ${MAX_PARTITIONS_PER_CLUSTER} partitions, and this one has ${partitions} already.`,
  )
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
