// The partitions of a topic or of a broker, or those in trouble.

import type { VNode } from 'preact'

import type { PartitionRow, PartitionsQuery, TopicRow } from '../../contract.js'
import { Badge, Placeholder } from '../components/feedback.js'
import { Filter } from '../components/inputs.js'
import { Link } from '../components/name.js'
import { Card } from '../components/page.js'
import { type Column, PagedTable } from '../components/table.js'
import { useList } from '../data/use-list.js'
import { useQuery } from '../data/use-query.js'
import { brokerLink, recordsLink, topicLink } from '../routes.js'
import { formatBytes, formatCount, UNKNOWN } from '../text/format.js'

const TOPIC_COLUMN: Column<PartitionRow> = {
  title: 'Topic',
  class: 'name',
  cell: ({ topic }) => <Link to={topicLink(topic)} name={topic} />,
}

const COLUMNS: readonly Column<PartitionRow>[] = [
  {
    title: 'Partition',
    cell: ({ topic, partition }) => (
      <a href={recordsLink(topic, { partition: String(partition) })}>{partition}</a>
    ),
  },
  { title: 'State', cell: stateOf },
  {
    title: 'Leader',
    cell: ({ leader }) => (leader === null ? UNKNOWN : <a href={brokerLink(leader)}>{leader}</a>),
  },
  { title: 'Replicas', cell: ({ replicas }) => replicas.join(', ') },
  { title: 'ISR', cell: ({ isr }) => isr.join(', ') || UNKNOWN },
  { title: 'Start offset', class: 'number', cell: ({ startOffset }) => formatCount(startOffset) },
  { title: 'End offset', class: 'number', cell: ({ endOffset }) => formatCount(endOffset) },
  { title: 'Size', class: 'number', cell: ({ sizeBytes }) => formatBytes(sizeBytes) },
]

function stateOf({ leader, replicas, isr }: PartitionRow): VNode {
  if (leader === null) return <Badge tone="bad">Offline</Badge>
  if (isr.length < replicas.length) return <Badge tone="warn">Under-replicated</Badge>
  return <Badge tone="good">In sync</Badge>
}

export function Partitions({ title, of }: { title: string; of: PartitionsQuery }): VNode {
  const list = useList()
  return (
    <Card
      title={title}
      aside={<Filter label="Filter partitions" value={list.filter} onChange={list.setFilter} />}
    >
      <PagedTable
        label={title}
        list={list}
        query={useQuery('partitions', { ...of, ...list.query })}
        columns={[of.topic === undefined && TOPIC_COLUMN, ...COLUMNS]}
        keyOf={({ topic, partition }) => `${topic}-${partition}`}
        empty={<Placeholder icon="topics" title="No partitions" />}
      />
    </Card>
  )
}

type Troubles = Pick<TopicRow, 'offlinePartitions' | 'underReplicatedPartitions'>

export function Health({ of }: { of: Troubles }): VNode {
  const { offlinePartitions: offline, underReplicatedPartitions: behind } = of
  if (offline > 0) return <Badge tone="bad">{formatCount(offline)} offline</Badge>
  if (behind > 0) return <Badge tone="warn">{formatCount(behind)} under-replicated</Badge>
  return <Badge tone="good">Healthy</Badge>
}
