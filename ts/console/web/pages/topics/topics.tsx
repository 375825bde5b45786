import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

import type { TopicRow } from '../../../contract.js'
import { Badge, Placeholder } from '../../components/feedback.js'
import { Icon } from '../../components/icon.js'
import { Checkbox, Filter } from '../../components/inputs.js'
import { Link } from '../../components/name.js'
import { PageHeader } from '../../components/page.js'
import { type Column, PagedTable } from '../../components/table.js'
import { useMayWrite } from '../../data/session.js'
import { useList } from '../../data/use-list.js'
import { useQuery } from '../../data/use-query.js'
import { topicLink } from '../../routes.js'
import { formatBytes, formatCount } from '../../text/format.js'
import { Health } from '../partitions.js'
import { CreateTopic } from './create-topic.js'
import { DeleteTopic } from './delete-topic.js'

const COLUMNS: readonly Column<TopicRow>[] = [
  {
    title: 'Name',
    class: 'name',
    cell: ({ name, isInternal }) => (
      <>
        <Link to={topicLink(name)} name={name} />
        {isInternal && <Badge>Internal</Badge>}
      </>
    ),
  },
  { title: 'State', cell: (topic) => <Health of={topic} /> },
  { title: 'Partitions', class: 'number', cell: (topic) => formatCount(topic.partitionCount) },
  { title: 'Replicas', class: 'number', cell: (topic) => topic.replicationFactor },
  { title: 'Records', class: 'number', cell: (topic) => formatCount(topic.records) },
  { title: 'Size', class: 'number', cell: (topic) => formatBytes(topic.sizeBytes) },
]

export function TopicsPage(): VNode {
  const mayWrite = useMayWrite()
  const list = useList()
  const [includeInternal, setIncludeInternal] = useState(false)
  const [isCreating, setCreating] = useState(false)
  const [doomed, setDoomed] = useState<TopicRow>()
  const deletion: Column<TopicRow> = {
    title: 'Delete',
    class: 'action',
    cell: (topic) =>
      !topic.isInternal && (
        <button class="plain" aria-label={`Delete ${topic.name}`} onClick={() => setDoomed(topic)}>
          <Icon name="trash" />
        </button>
      ),
  }
  return (
    <>
      <PageHeader title="Topics">
        {mayWrite && (
          <button class="primary" onClick={() => setCreating(true)}>
            <Icon name="plus" /> Create topic
          </button>
        )}
      </PageHeader>
      <section class="card">
        <div class="toolbar">
          <Filter label="Filter topics" value={list.filter} onChange={list.setFilter} />
          <Checkbox label="Show internal" value={includeInternal} onChange={setIncludeInternal} />
        </div>
        <PagedTable
          label="Topics"
          list={list}
          query={useQuery('topics', { ...list.query, includeInternal })}
          columns={[...COLUMNS, mayWrite && deletion]}
          keyOf={({ name }) => name}
          empty={
            <Placeholder icon="topics" title="No topics">
              A topic shows here once it is created, if you may describe it.
            </Placeholder>
          }
        />
      </section>
      {isCreating && <CreateTopic onClose={() => setCreating(false)} />}
      {doomed && <DeleteTopic topic={doomed} onClose={() => setDoomed(undefined)} />}
    </>
  )
}
