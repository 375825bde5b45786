import type { VNode } from 'preact'

import { Placeholder } from '../components/feedback.js'
import { Loaded } from '../components/loaded.js'
import { Name } from '../components/name.js'
import { PageHeader, Stat, Stats, Tabs } from '../components/page.js'
import { useQuery } from '../data/use-query.js'
import { brokerLink, OVERVIEW_LINK } from '../routes.js'
import { formatBytes, formatCount } from '../text/format.js'
import { NoSuchPage } from './no-such-page.js'
import { BrokerBadges } from './overview/brokers.js'
import { Partitions } from './partitions.js'
import { SettingsCard } from './settings.js'

const TABS = ['partitions', 'settings']

export function BrokerPage({ id, tab = 'partitions' }: { id: number; tab?: string }): VNode {
  const query = useQuery('cluster', {})
  const cluster = query.data
  const broker = cluster?.brokers.find((row) => row.id === id)
  if (!TABS.includes(tab)) return <NoSuchPage />
  return (
    <>
      <PageHeader
        title={`Broker ${id}`}
        parent={{ label: 'Overview', link: OVERVIEW_LINK }}
        badges={broker && <BrokerBadges broker={broker} controllerId={cluster?.controllerId} />}
      >
        {broker?.address && (
          <code class="muted">
            <Name of={broker.address} />
          </code>
        )}
      </PageHeader>
      <Loaded query={query}>
        {() =>
          broker ? (
            <>
              <Stats>
                <Stat label="Leaders">{formatCount(broker.leaders)}</Stat>
                <Stat label="Replicas">{formatCount(broker.replicas)}</Stat>
                <Stat label="Size">{formatBytes(broker.sizeBytes)}</Stat>
                <Stat label="Free disk">{formatBytes(broker.usableBytes)}</Stat>
              </Stats>
              <Tabs base={brokerLink(id)} tabs={TABS} current={tab} />
              {tab === 'partitions' && <Partitions title="Partitions" of={{ brokerId: id }} />}
              {tab === 'settings' && <BrokerSettings id={id} />}
            </>
          ) : (
            <Placeholder icon="warning" title="Not found">
              The cluster has no broker {id}.
            </Placeholder>
          )
        }
      </Loaded>
    </>
  )
}

function BrokerSettings({ id }: { id: number }): VNode {
  return <SettingsCard query={useQuery('brokerSettings', { brokerId: id })} />
}
