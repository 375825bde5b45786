import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

import type { Finding, GroupDetail } from '../../../contract.js'
import { FormDialog } from '../../components/dialog.js'
import { Notice } from '../../components/feedback.js'
import { Icon } from '../../components/icon.js'
import { Loaded } from '../../components/loaded.js'
import { Name } from '../../components/name.js'
import { PageHeader, Stat, Stats } from '../../components/page.js'
import { call } from '../../data/call.js'
import { useMayWrite } from '../../data/session.js'
import { useQuery } from '../../data/use-query.js'
import { GROUPS_LINK } from '../../routes.js'
import { formatCount, UNKNOWN } from '../../text/format.js'
import { visibleLine } from '../../text/visible.js'
import { GroupState, protocolOf } from './groups.js'
import { Members } from './members.js'
import { Offsets } from './offsets.js'
import { ResetOffsets } from './reset-offsets.js'

const FINDING_TITLES: Readonly<Record<Finding['kind'], string>> = {
  'no-members': 'No members',
  'idle-members': 'Some members have no partition',
  'rebalance-waits': 'A rebalance is waiting',
  'open-transaction': 'A transaction is open',
  'offline-partition': 'A partition is offline',
}

export function GroupPage({ id }: { id: string }): VNode {
  const query = useQuery('group', { groupId: id })
  const [dialog, setDialog] = useState<'reset' | 'delete'>()
  const mayWrite = useMayWrite()
  const close = (): void => setDialog(undefined)
  return (
    <>
      <PageHeader
        title={id}
        parent={{ label: 'Groups', link: GROUPS_LINK }}
        badges={query.data && <GroupState state={query.data.state} />}
      >
        {mayWrite && query.data && (
          <>
            <button class="danger" onClick={() => setDialog('delete')}>
              <Icon name="trash" /> Delete group
            </button>
            <button disabled={query.data.topics.length === 0} onClick={() => setDialog('reset')}>
              <Icon name="rewind" /> Reset offsets
            </button>
          </>
        )}
      </PageHeader>
      <Loaded query={query}>
        {(group) => (
          <>
            <Summary group={group} />
            <Members group={group} />
            <Offsets group={group} />
            {dialog === 'reset' && <ResetOffsets group={group} onClose={close} />}
            {dialog === 'delete' && <DeleteGroup groupId={id} onClose={close} />}
          </>
        )}
      </Loaded>
    </>
  )
}

function Summary({ group }: { group: GroupDetail }): VNode {
  const { findings, assignor, coordinator } = group
  return (
    <>
      {findings.length > 0 && (
        <section class="findings" aria-label="What holds the group up">
          {findings.map(({ kind, message }, index) => (
            <Notice key={index} tone="warn" title={FINDING_TITLES[kind]}>
              {visibleLine(message)}
            </Notice>
          ))}
        </section>
      )}
      <Stats>
        <Stat label="Lag">{formatCount(group.lag)}</Stat>
        <Stat label="Members">{formatCount(group.memberCount)}</Stat>
        <Stat label="Topics">{formatCount(group.topics.length)}</Stat>
        <Stat label="Coordinator">{coordinator === null ? UNKNOWN : `Broker ${coordinator}`}</Stat>
        <Stat label="Protocol" isWord>
          <Name of={protocolOf(group)} />
        </Stat>
        <Stat label="Assignor" isWord>
          {assignor ? <Name of={assignor} /> : UNKNOWN}
        </Stat>
      </Stats>
    </>
  )
}

function DeleteGroup({ groupId, onClose }: { groupId: string; onClose: () => void }): VNode {
  const remove = async (): Promise<string> => {
    await call('deleteGroup', { groupId })
    location.hash = GROUPS_LINK
    return `Deleted the group ${groupId}.`
  }
  return (
    <FormDialog
      title="Delete this group?"
      verb="Delete"
      isDangerous
      action={remove}
      onClose={onClose}
    >
      <p>
        <strong>
          <Name of={groupId} />
        </strong>{' '}
        loses its committed offsets. A consumer that joins it later starts where its{' '}
        <code>auto.offset.reset</code> says.
      </p>
    </FormDialog>
  )
}
