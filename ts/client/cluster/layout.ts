import type { ClusterClient } from '../cluster-client.js'
import { nameOf } from '../topic-partition.js'
import { knownBrokers, type KnownBroker } from './brokers.js'
import { listMoves, type Move } from './moves.js'
import { partitionsOf } from './partitions.js'

/** What a plan starts from. */
export interface Layout {
  readonly brokers: readonly KnownBroker[]
  /** Every partition. One that is moving counts from where it will end; for the rest, `to` is `from`. */
  readonly partitions: readonly Move[]
  /** The names of those that are moving. */
  readonly moving: ReadonlySet<string>
}

/** Throws if one of `requiredTopics` is missing. */
export async function readLayout(
  client: ClusterClient,
  requiredTopics: readonly string[] = [],
): Promise<Layout> {
  // Metadata shows a moving partition's old and new replicas as one list, so a move that begins
  // or ends between the questions must be in one of these two answers.
  const before = await listMoves(client)
  const metadata = await client.retrying(() => client.metadata())
  const running = new Map([...before, ...(await listMoves(client))].map((m) => [nameOf(m), m]))
  const names = new Set(metadata.topics.map(({ name }) => name))
  const missing = requiredTopics.find((name) => !names.has(name))
  if (missing !== undefined) throw await client.noTopic(missing)
  return {
    brokers: await client.retrying(() => knownBrokers(client, metadata)),
    partitions: partitionsOf(metadata).map(({ topic, partition, replicas }) => {
      const still = { topic, partition, from: replicas, to: replicas }
      return running.get(nameOf(still)) ?? still
    }),
    moving: new Set(running.keys()),
  }
}
