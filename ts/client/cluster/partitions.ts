import { setTimeout } from 'node:timers/promises'
import { quoted } from '../../logging/printable.js'
import type { MetadataResponse } from '../../protocol/generated/metadata.js'
import type { ClusterClient } from '../cluster-client.js'
import { NotFoundError } from '../errors.js'
import { inPartitionOrder, nameOf, type TopicPartition } from '../topic-partition.js'

/** How long a broker may take to learn what the controller has decided. */
const PROPAGATION_MS = 5000
const PROPAGATION_POLL_MS = 50

export interface PartitionState extends TopicPartition {
  readonly leader: number | null
  readonly replicas: readonly number[]
  readonly isr: readonly number[]
}

/** Without `topics` it is every topic, and without `partitions` every partition of those. */
export interface Scope {
  readonly topics?: readonly string[] | undefined
  readonly partitions?: readonly number[] | undefined
}

export function partitionsOf({ topics }: MetadataResponse): PartitionState[] {
  const states = topics.flatMap(({ name, partitions }) =>
    partitions.map(({ partitionIndex, leaderId, replicaNodes, isrNodes }) => ({
      topic: name ?? '',
      partition: partitionIndex,
      leader: leaderId < 0 ? null : leaderId,
      replicas: replicaNodes,
      isr: isrNodes,
    })),
  )
  return inPartitionOrder(states)
}

/** Throws if the scope names what the cluster lacks. */
export async function partitionsIn(
  client: ClusterClient,
  { topics, partitions }: Scope,
): Promise<PartitionState[]> {
  const names = topics && [...new Set(topics)]
  const all = partitionsOf(await client.retrying(() => client.metadata(names)))
  if (partitions === undefined) return all
  const asked = (names ?? []).flatMap((topic) => {
    return [...new Set(partitions)].map((partition) => ({ topic, partition }))
  })
  return asked.map(finderIn(all))
}

/** Gives a function that looks a partition up, and throws if it is not there. */
export function finderIn<One extends TopicPartition>(all: readonly One[]) {
  const byName = new Map(all.map((one) => [nameOf(one), one]))
  return (wanted: TopicPartition): One => {
    const found = byName.get(nameOf(wanted))
    if (found !== undefined) return found
    const last = all.filter(({ topic }) => topic === wanted.topic).length - 1
    throw new NotFoundError(
      `The topic ${quoted(wanted.topic)} has no partition ${wanted.partition}. Its last is ${last}.`,
    )
  }
}

/**
 * The states of these partitions once metadata shows a decision about each, or has had the time to.
 * Those of a deleted topic are left out.
 */
export async function settledStates<One extends TopicPartition>(
  client: ClusterClient,
  partitions: readonly One[],
  isSettled: (one: One, state: PartitionState) => boolean,
): Promise<[One, PartitionState][]> {
  const topics = [...new Set(partitions.map(({ topic }) => topic))]
  const deadlineMs = performance.now() + PROPAGATION_MS
  for (;;) {
    const states = partitionsOf(await client.retrying(() => client.uncheckedMetadata(topics)))
    const byName = new Map(states.map((state) => [nameOf(state), state]))
    const pairs = partitions.flatMap((one): [One, PartitionState][] => {
      const state = byName.get(nameOf(one))
      return state === undefined ? [] : [[one, state]]
    })
    if (pairs.every((pair) => isSettled(...pair)) || performance.now() > deadlineMs) return pairs
    await setTimeout(PROPAGATION_POLL_MS)
  }
}
