import type { VNode } from 'preact'

import type { Cluster } from '../../../contract.js'
import { Loaded } from '../../components/loaded.js'
import { PageHeader, Stat, Stats } from '../../components/page.js'
import { useQuery } from '../../data/use-query.js'
import { formatCount } from '../../text/format.js'
import { Partitions } from '../partitions.js'
import { Brokers } from './brokers.js'
import { Charts } from './charts.js'

export function OverviewPage(): VNode {
  const query = useQuery('cluster', {})
  const clusterId = query.data?.clusterId
  return (
    <>
      <PageHeader title="Overview">
        {clusterId && (
          <span class="muted">
            Cluster <code>{clusterId}</code>
          </span>
        )}
      </PageHeader>
      <Loaded query={query}>{(cluster) => <Overview cluster={cluster} />}</Loaded>
    </>
  )
}

function Overview({ cluster }: { cluster: Cluster }): VNode {
  const { brokers, controllerId, offlinePartitions, underReplicatedPartitions } = cluster
  const upCount = brokers.filter(({ state }) => state === 'up').length
  return (
    <>
      <Stats>
        <Stat label="Brokers up" alarm={upCount < brokers.length && 'warn'}>
          {upCount} of {brokers.length}
        </Stat>
        <Stat label="Controller" alarm={controllerId === null && 'bad'}>
          {controllerId === null ? 'None' : `Broker ${controllerId}`}
        </Stat>
        <Stat label="Topics">{formatCount(cluster.topics)}</Stat>
        <Stat label="Partitions">{formatCount(cluster.partitions)}</Stat>
        <Stat label="Under-replicated" alarm={underReplicatedPartitions > 0 && 'warn'}>
          {formatCount(underReplicatedPartitions)}
        </Stat>
        <Stat label="Offline" alarm={offlinePartitions > 0 && 'bad'}>
          {formatCount(offlinePartitions)}
        </Stat>
      </Stats>
      <Charts brokers={brokers} />
      <Brokers cluster={cluster} />
      {offlinePartitions + underReplicatedPartitions > 0 && (
        <Partitions title="Partitions in trouble" of={{ isTroubledOnly: true }} />
      )}
    </>
  )
}
