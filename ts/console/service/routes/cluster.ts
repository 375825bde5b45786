import { readConfigs } from '../../../client/admin/configs.js'
import type { ClusterClient } from '../../../client/cluster-client.js'
import { describeCluster } from '../../../client/cluster/describe.js'
import { partitionsOf } from '../../../client/cluster/partitions.js'
import { check, isPassing } from '../../../client/errors.js'
import { BrokerFiguresApi, CONSOLE_API_VERSION } from '../../../protocol/console-apis.js'
import type { BrokerFigures, Cluster, RequestOf, ResponseOf, Settings } from '../../contract.js'
import { troublesOf } from './topics.js'

/** A chart goes on without a broker that is slower. */
const FIGURES_TIMEOUT_MS = 1500

export async function cluster(client: ClusterClient): Promise<Cluster> {
  const metadata = await client.uncheckedMetadata()
  return { ...(await describeCluster(client, metadata)), ...troublesOf(partitionsOf(metadata)) }
}

export async function brokerSettings(
  client: ClusterClient,
  { brokerId }: RequestOf<'brokerSettings'>,
): Promise<Settings> {
  return { settings: await readConfigs(client, { type: 'broker', id: brokerId }) }
}

export async function figures(client: ClusterClient): Promise<ResponseOf<'figures'>> {
  const { brokers } = await client.metadata([])
  const all = await Promise.all(brokers.map(({ nodeId }) => figuresOf(client, nodeId)))
  return { brokers: all.flat().toSorted((a, b) => a.brokerId - b.brokerId) }
}

async function figuresOf(client: ClusterClient, brokerId: number): Promise<BrokerFigures[]> {
  try {
    // A timeout ends the connection, so no other request shares it.
    const connection = await client.broker(brokerId, 'figures')
    const options = { version: CONSOLE_API_VERSION, timeoutMs: FIGURES_TIMEOUT_MS }
    const response = await connection.send(BrokerFiguresApi, {}, options)
    check(response, "Cannot read the brokers' figures")
    return response.figures ? [{ brokerId, ...response.figures }] : []
  } catch (error) {
    if (isPassing(error)) return []
    throw error
  }
}
