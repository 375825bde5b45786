import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

import type { GroupDetail, OffsetRow } from '../../../contract.js'
import { Badge } from '../../components/feedback.js'
import { Checkbox, Filter } from '../../components/inputs.js'
import { Link, Name } from '../../components/name.js'
import { Card } from '../../components/page.js'
import { type Column, PagedTable } from '../../components/table.js'
import { useList } from '../../data/use-list.js'
import { useQuery } from '../../data/use-query.js'
import { recordsLink, topicLink } from '../../routes.js'
import { formatCount, UNKNOWN } from '../../text/format.js'

export function Offsets({ group: { groupId } }: { group: GroupDetail }): VNode {
  const list = useList()
  const [isByLag, setByLag] = useState(false)
  const sort = isByLag ? 'lag' : 'partition'
  const query = useQuery('groupOffsets', { groupId, sort, ...list.query })
  const largestLag = Math.max(1, ...(query.data?.rows.map(({ lag }) => lag ?? 0) ?? []))
  const columns: Column<OffsetRow>[] = [
    {
      title: 'Topic',
      class: 'name',
      cell: ({ topic }) => <Link to={topicLink(topic)} name={topic} />,
    },
    { title: 'Partition', class: 'number', cell: ({ partition }) => partition },
    {
      title: 'Lag',
      class: 'number',
      cell: ({ lag }) => (
        <>
          {formatCount(lag)}
          <span class="meter">
            <span style={{ width: `${(100 * (lag ?? 0)) / largestLag}%` }} />
          </span>
        </>
      ),
    },
    { title: 'Committed', class: 'number', cell: committedOf },
    {
      title: 'End offset',
      class: 'number',
      cell: ({ endOffset }) =>
        endOffset === null ? <Badge tone="bad">Offline</Badge> : formatCount(endOffset),
    },
    {
      title: 'Member',
      class: 'clipped mono muted',
      cell: ({ memberId }) => (memberId === null ? UNKNOWN : <Name of={memberId} />),
    },
  ]
  return (
    <Card
      title="Offsets"
      aside={
        <div class="row tools">
          <Checkbox label="Largest lag first" value={isByLag} onChange={setByLag} />
          <Filter label="Filter partitions" value={list.filter} onChange={list.setFilter} />
        </div>
      }
    >
      <PagedTable
        label="Offsets"
        list={list}
        query={query}
        columns={columns}
        keyOf={({ topic, partition }) => `${topic}-${partition}`}
        empty={<p class="nothing">This group has committed no offset.</p>}
      />
    </Card>
  )
}

function committedOf({ topic, partition, committedOffset }: OffsetRow): VNode | string {
  if (committedOffset === null) return UNKNOWN
  const next = { from: 'offset', offset: String(committedOffset), partition: String(partition) }
  return (
    <a href={recordsLink(topic, next)} title="Show the records that the group reads next">
      {formatCount(committedOffset)}
    </a>
  )
}
