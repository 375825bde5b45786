import type { PartitionImage } from '../metadata/image.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { CreatableReplicaAssignment } from '../protocol/generated/create-topics.js'

/** One partition's brokers, its preferred leader first. */
export type Replicas = readonly [leader: number, ...followers: number[]]

export interface PlacementRequest {
  readonly partitions: number
  readonly replicationFactor: number
  /** How many partitions the cluster has so far. */
  readonly placedBefore: number
}

/**
 * Deals leaders round the brokers, going on from where the last topic stopped, so that many small
 * topics spread as evenly as one large one. Followers sit at a distance from the leader that moves
 * on with each round, so a dead broker's partitions go to all of the others.
 */
export function placeReplicas(
  brokerIds: readonly number[],
  { partitions, replicationFactor, placedBefore }: PlacementRequest,
): Replicas[] {
  const count = brokerIds.length
  if (replicationFactor > count) {
    throw new ApiError(
      ErrorCode.INVALID_REPLICATION_FACTOR,
      `A replication factor of ${replicationFactor} needs that many brokers, and the cluster has ${count}.`,
    )
  }
  const ring = brokerIds.toSorted((a, b) => a - b)
  return Array.from({ length: partitions }, (_, index) => {
    const position = placedBefore + index
    const [leader, ...others] = rotate(ring, position)
    if (leader === undefined) throw new Error('no broker is registered')
    const followers = rotate(others, Math.floor(position / count))
    return [leader, ...followers.slice(0, replicationFactor - 1)]
  })
}

function rotate(ring: readonly number[], steps: number): number[] {
  const start = steps % Math.max(ring.length, 1)
  return [...ring.slice(start), ...ring.slice(0, start)]
}

/** Checks a placement that a client chose, and puts it in partition order. */
export function checkAssignments(
  brokerIds: readonly number[],
  assignments: readonly CreatableReplicaAssignment[],
): Replicas[] {
  const byIndex = new Map<number, Replicas>()
  const replicationFactor = assignments[0]?.brokerIds.length
  for (const { partitionIndex: index, brokerIds: replicas } of assignments) {
    if (byIndex.has(index)) throw invalid(`has partition ${index} more than once`)
    byIndex.set(index, checkReplicas(brokerIds, index, replicas, replicationFactor))
  }
  return assignments.map((_, index) => {
    const replicas = byIndex.get(index)
    if (!replicas) throw invalid(`lacks partition ${index}: partitions count from 0, with no gap`)
    return replicas
  })
}

/** Checks the brokers that a client chose for one partition. */
export function checkReplicas(
  brokerIds: readonly number[],
  index: number,
  replicas: readonly number[],
  replicationFactor: number | undefined,
): Replicas {
  const [leader, ...followers] = replicas
  const stranger = replicas.find((id) => !brokerIds.includes(id))
  if (leader === undefined) throw invalid(`gives partition ${index} no replica`)
  if (stranger !== undefined) throw invalid(`names broker ${stranger}, which is not registered`)
  if (new Set(replicas).size < replicas.length) {
    throw invalid(`names a broker more than once for partition ${index}`)
  }
  if (replicas.length !== replicationFactor) {
    throw invalid(`gives partition ${index} a different number of replicas than those before it`)
  }
  return [leader, ...followers]
}

export function newPartition(replicas: Replicas): PartitionImage {
  return { leader: replicas[0], leaderEpoch: 0, partitionEpoch: 0, replicas, isr: replicas }
}

function invalid(reason: string): ApiError {
  return new ApiError(ErrorCode.INVALID_REPLICA_ASSIGNMENT, `The replica assignment ${reason}.`)
}
