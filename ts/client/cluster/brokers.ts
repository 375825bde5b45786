import { formatAddress } from '../../config/listener-address.js'
import { DescribeClusterApi } from '../../protocol/generated/apis.js'
import type { MetadataResponse } from '../../protocol/generated/metadata.js'
import type { ClusterClient } from '../cluster-client.js'
import { check } from '../errors.js'

export interface KnownBroker {
  readonly id: number
  /** Null for one that only the partitions still name. */
  readonly address: string | null
  readonly rack: string | null
  /** By the cluster's own account. */
  readonly isUp: boolean
}

/** In the order of their ids: those that run, those that are fenced, and any other with a replica. */
export async function knownBrokers(
  client: ClusterClient,
  metadata: MetadataResponse,
): Promise<KnownBroker[]> {
  const brokers = new Map<number, KnownBroker>()
  for (const { replicaNodes } of metadata.topics.flatMap(({ partitions }) => partitions)) {
    for (const id of replicaNodes) brokers.set(id, { id, address: null, rack: null, isUp: false })
  }
  for (const { brokerId: id, rack, ...address } of await registeredBrokers(client)) {
    brokers.set(id, { id, address: formatAddress(address), rack, isUp: false })
  }
  for (const { nodeId: id, rack, ...address } of metadata.brokers) {
    brokers.set(id, { id, address: formatAddress(address), rack, isUp: true })
  }
  return [...brokers.values()].toSorted((a, b) => a.id - b.id)
}

function registeredBrokers(client: ClusterClient) {
  return client.askAny(async (connection) => {
    if (!connection.serves(DescribeClusterApi)) return []
    const response = await connection.send(DescribeClusterApi, { includeFencedBrokers: true })
    check(response, 'Cannot list the brokers')
    return response.brokers
  })
}
