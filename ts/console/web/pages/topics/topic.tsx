import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

import { Badge } from '../../components/feedback.js'
import { Icon } from '../../components/icon.js'
import { Loaded } from '../../components/loaded.js'
import { PageHeader, Stat, Stats, Tabs } from '../../components/page.js'
import { useMayWrite } from '../../data/session.js'
import { useQuery } from '../../data/use-query.js'
import { topicLink, TOPICS_LINK } from '../../routes.js'
import { formatBytes, formatCount } from '../../text/format.js'
import { GroupList } from '../groups/groups.js'
import { NoSuchPage } from '../no-such-page.js'
import { Health, Partitions } from '../partitions.js'
import { Produce } from '../records/produce.js'
import { Records } from '../records/records.js'
import { DeleteTopic } from './delete-topic.js'
import { TopicSettings } from './topic-settings.js'

const TABS = ['records', 'partitions', 'groups', 'settings']

interface TopicPageProps {
  name: string
  tab?: string
  parameters: URLSearchParams
}

export function TopicPage({ name, tab = 'records', parameters }: TopicPageProps): VNode {
  const query = useQuery('topic', { topic: name })
  const [dialog, setDialog] = useState<'produce' | 'delete'>()
  const mayWrite = useMayWrite()
  const close = (): void => setDialog(undefined)
  if (!TABS.includes(tab)) return <NoSuchPage />
  return (
    <>
      <PageHeader
        title={name}
        parent={{ label: 'Topics', link: TOPICS_LINK }}
        badges={[
          query.data && <Health of={query.data} />,
          query.data?.isInternal && <Badge>Internal</Badge>,
        ]}
      >
        {mayWrite && query.data?.isInternal === false && (
          <>
            <button class="danger" onClick={() => setDialog('delete')}>
              <Icon name="trash" /> Delete topic
            </button>
            <button class="primary" onClick={() => setDialog('produce')}>
              <Icon name="plus" /> Produce record
            </button>
          </>
        )}
      </PageHeader>
      <Loaded query={query}>
        {(topic) => (
          <>
            <Stats>
              <Stat label="Records">{formatCount(topic.records)}</Stat>
              <Stat label="Size">{formatBytes(topic.sizeBytes)}</Stat>
              <Stat label="Partitions">{formatCount(topic.partitionCount)}</Stat>
              <Stat label="Replicas">{topic.replicationFactor}</Stat>
            </Stats>
            <Tabs base={topicLink(name)} tabs={TABS} current={tab} />
            {tab === 'records' && <Records key={topic.id} topic={topic} parameters={parameters} />}
            {tab === 'partitions' && <Partitions title="Partitions" of={{ topic: name }} />}
            {tab === 'groups' && <GroupList topic={name} />}
            {tab === 'settings' && <TopicSettings topic={name} />}
            {dialog === 'produce' && <Produce topic={topic} onClose={close} />}
            {dialog === 'delete' && <DeleteTopic topic={topic} onClose={close} />}
          </>
        )}
      </Loaded>
    </>
  )
}
