import type { ClusterClient } from '../../client/cluster-client.js'
import { describeCluster } from '../../client/cluster/describe.js'
import { fields, orDash } from '../cells.js'
import { formatBytes, printResult, table, type OutputFlags } from '../output.js'

export async function describe(client: ClusterClient, flags: OutputFlags): Promise<void> {
  const cluster = await describeCluster(client)
  const size = (bytes: number | null) => (bytes === null ? null : formatBytes(bytes))
  const rows = cluster.brokers.map(({ id, address, rack, state, leaders, replicas, ...disk }) => {
    const sizes = [size(disk.sizeBytes), size(disk.usableBytes)]
    return [id, address, rack, state, leaders, replicas, ...sizes].map(orDash)
  })
  printResult(flags, cluster, [
    ...fields({
      Cluster: cluster.clusterId,
      Controller: cluster.controllerId,
      Topics: cluster.topics,
      Partitions: cluster.partitions,
    }),
    '',
    ...table(['BROKER', 'ADDRESS', 'RACK', 'STATE', 'LEADERS', 'REPLICAS', 'SIZE', 'FREE'], rows),
  ])
}
