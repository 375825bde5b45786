import type { MetadataResponse } from '../../protocol/generated/metadata.js'
import type { ClusterClient } from '../cluster-client.js'
import { knownBrokers } from './brokers.js'
import { logDirsOf } from './log-dirs.js'
import { partitionsOf } from './partitions.js'

export interface BrokerDescription {
  readonly id: number
  readonly address: string | null
  readonly rack: string | null
  /** An unreachable broker is up by the cluster's account, but does not answer this client. */
  readonly state: 'up' | 'down' | 'unreachable'
  readonly leaders: number
  readonly replicas: number
  readonly sizeBytes: number | null
  readonly usableBytes: number | null
}

export interface ClusterDescription {
  readonly clusterId: string | null
  /** Kafka in KRaft mode names a broker at random. */
  readonly controllerId: number | null
  readonly topics: number
  readonly partitions: number
  readonly brokers: readonly BrokerDescription[]
}

/** `known` is the metadata of all topics, for a caller that has just asked for it. */
export async function describeCluster(
  client: ClusterClient,
  known?: MetadataResponse,
): Promise<ClusterDescription> {
  const metadata = known ?? (await client.uncheckedMetadata())
  const partitions = partitionsOf(metadata)
  const leaders = tally(partitions.map(({ leader }) => leader))
  const replicas = tally(partitions.flatMap((partition) => partition.replicas))
  const brokers = (await knownBrokers(client, metadata)).map(async ({ isUp, ...broker }) => {
    const counts = { leaders: leaders.get(broker.id) ?? 0, replicas: replicas.get(broker.id) ?? 0 }
    const dirs = isUp ? await logDirsOf(client, broker.id) : undefined
    if (dirs === undefined || dirs instanceof Error) {
      const state = isUp ? 'unreachable' : 'down'
      return { ...broker, state, ...counts, sizeBytes: null, usableBytes: null } as const
    }
    const sizes = [...dirs.sizesBytes.values()]
    const sizeBytes = dirs.isTold ? sizes.reduce((sum, bytes) => sum + bytes, 0) : null
    return { ...broker, state: 'up', ...counts, sizeBytes, usableBytes: dirs.usableBytes } as const
  })
  return {
    clusterId: metadata.clusterId,
    controllerId: metadata.controllerId < 0 ? null : metadata.controllerId,
    topics: metadata.topics.length,
    partitions: partitions.length,
    brokers: await Promise.all(brokers),
  }
}

function tally<Key>(keys: readonly Key[]): Map<Key, number> {
  const counts = new Map<Key, number>()
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1)
  return counts
}
