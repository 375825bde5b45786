import type { VNode } from 'preact'

import type { GroupDetail, MemberRow } from '../../../contract.js'
import { Badge } from '../../components/feedback.js'
import { Filter } from '../../components/inputs.js'
import { Link, Name } from '../../components/name.js'
import { Card } from '../../components/page.js'
import { type Column, PagedTable } from '../../components/table.js'
import { useList } from '../../data/use-list.js'
import { useQuery } from '../../data/use-query.js'
import { topicLink } from '../../routes.js'
import { formatCount, formatRanges, plural } from '../../text/format.js'

/** The table of offsets names the member of every partition. */
const LISTED_TOPICS_MAX = 10
const RANGES_CHARACTERS_MAX = 120

export function Members({ group: { groupId, findings } }: { group: GroupDetail }): VNode {
  const list = useList()
  const query = useQuery('groupMembers', { groupId, ...list.query })
  const awaited = findings.flatMap(({ kind, memberIds }) => {
    return kind === 'rebalance-waits' ? memberIds : []
  })
  const columns: Column<MemberRow>[] = [
    {
      title: 'Member',
      class: 'name',
      cell: ({ clientId, memberId, instanceId }) => (
        <>
          <Name of={clientId} />
          {awaited.includes(memberId) && <Badge tone="warn">Awaited</Badge>}
          <div class="mono muted">
            <Name of={memberId} />
          </div>
          {instanceId !== null && (
            <div class="muted">
              Static, as <Name of={instanceId} />
            </div>
          )}
        </>
      ),
    },
    { title: 'Assignment', class: 'name', cell: assignmentOf },
    { title: 'Host', class: 'mono', cell: ({ host }) => <Name of={host.replace(/^\//, '')} /> },
    { title: 'Lag', class: 'number', cell: ({ lag }) => formatCount(lag) },
  ]
  return (
    <Card
      title="Members"
      aside={<Filter label="Filter members" value={list.filter} onChange={list.setFilter} />}
    >
      <PagedTable
        label="Members"
        list={list}
        query={query}
        columns={columns}
        keyOf={({ memberId }) => memberId}
        empty={<p class="nothing">No consumer is in this group.</p>}
      />
    </Card>
  )
}

function assignmentOf({ assignment }: MemberRow): VNode {
  const held = assignment.filter(({ partitions }) => partitions.length > 0)
  if (held.length === 0) return <i class="muted">none</i>
  return (
    <>
      {held.slice(0, LISTED_TOPICS_MAX).map(({ topic, partitions }) => {
        const ranges = formatRanges(partitions)
        return (
          <div key={topic}>
            <Link to={topicLink(topic)} name={topic} />{' '}
            {ranges.length > RANGES_CHARACTERS_MAX
              ? plural(partitions.length, 'partition')
              : ranges}
          </div>
        )
      })}
      {held.length > LISTED_TOPICS_MAX && (
        <div class="muted">and {plural(held.length - LISTED_TOPICS_MAX, 'more topic')}</div>
      )}
    </>
  )
}
