import type { VNode } from 'preact'

import type { GroupRow } from '../../../contract.js'
import { Badge, Notice, Placeholder, type Tone } from '../../components/feedback.js'
import { Filter } from '../../components/inputs.js'
import { Link, Name } from '../../components/name.js'
import { PageHeader } from '../../components/page.js'
import { type Column, PagedTable } from '../../components/table.js'
import { useList } from '../../data/use-list.js'
import { useQuery } from '../../data/use-query.js'
import { groupLink } from '../../routes.js'
import { formatCount } from '../../text/format.js'

const TONES: Readonly<Record<string, Tone>> = { Stable: 'good', Empty: 'neutral', Dead: 'neutral' }

export function GroupState({ state }: { state: string }): VNode {
  return <Badge tone={TONES[state] ?? 'warn'}>{state}</Badge>
}

/** The rebalance protocol, and what the group is for unless it consumes. */
export function protocolOf({
  type,
  protocolType,
}: Pick<GroupRow, 'type' | 'protocolType'>): string {
  return protocolType === '' || protocolType === 'consumer' ? type : `${type} (${protocolType})`
}

const COLUMNS: readonly Column<GroupRow>[] = [
  {
    title: 'Group',
    class: 'name',
    cell: ({ groupId }) => <Link to={groupLink(groupId)} name={groupId} />,
  },
  { title: 'State', cell: ({ state }) => <GroupState state={state} /> },
  { title: 'Lag', class: 'number', cell: ({ lag }) => formatCount(lag) },
  { title: 'Members', class: 'number', cell: ({ memberCount }) => formatCount(memberCount) },
  { title: 'Protocol', cell: (group) => <Name of={protocolOf(group)} /> },
  { title: 'Coordinator', cell: ({ coordinator }) => `Broker ${coordinator}` },
]

export function GroupsPage(): VNode {
  return (
    <>
      <PageHeader title="Groups" />
      <GroupList />
    </>
  )
}

/** With `topic`, those that have an offset in it. */
export function GroupList({ topic }: { topic?: string }): VNode {
  const list = useList()
  const query = useQuery('groups', { ...list.query, topic })
  return (
    <section class="card">
      <div class="toolbar">
        <Filter label="Filter groups" value={list.filter} onChange={list.setFilter} />
      </div>
      {query.data?.isComplete === false && (
        <Notice tone="warn" title="Some groups may be missing">
          Not every coordinator has answered.
        </Notice>
      )}
      <PagedTable
        label="Groups"
        list={list}
        query={query}
        columns={COLUMNS}
        keyOf={({ groupId }) => groupId}
        empty={
          <Placeholder icon="groups" title="No groups">
            {topic === undefined
              ? 'A group shows here once a consumer joins it or commits an offset.'
              : 'A group shows here once it commits an offset in this topic.'}
          </Placeholder>
        }
      />
    </section>
  )
}
