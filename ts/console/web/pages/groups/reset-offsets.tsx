// A reset is tried first. Only what has been previewed can be carried out.

import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'

import type { GroupDetail, Reset, ResetResult, ResetTarget } from '../../../contract.js'
import { FormDialog } from '../../components/dialog.js'
import { Badge, Notice } from '../../components/feedback.js'
import { Field, Select } from '../../components/inputs.js'
import { Name } from '../../components/name.js'
import { type Column, Pager, Table } from '../../components/table.js'
import { call, Problem } from '../../data/call.js'
import { formatCount, plural, toLocalInput, UNKNOWN } from '../../text/format.js'
import { visibleLine } from '../../text/visible.js'

const PAGE_ROWS = 8
const DEFAULT_AGE_MS = 3_600_000

const TARGETS = [
  ['earliest', 'The start'],
  ['latest', 'The end'],
  ['offset', 'An offset'],
  ['time', 'A time'],
  ['shift', 'A shift'],
] as const

interface Draft {
  readonly to: ResetTarget['to']
  readonly amount: string
  readonly time: string
  readonly topic: string
  readonly partitions: string
}

function targetOf({ to, amount, time }: Draft): ResetTarget {
  if (to === 'offset') return { to, offset: Number(amount) }
  if (to === 'shift') return { to, by: Number(amount) }
  return to === 'time' ? { to, timeMs: Date.parse(time) } : { to }
}

function resetOf(groupId: string, draft: Draft, isDryRun: boolean): Reset {
  const listed = draft.topic === '' ? [] : draft.partitions.split(/[\s,]+/).filter(Boolean)
  if (listed.some((word) => !/^\d+$/.test(word))) {
    throw new Problem('invalid', 'Give the partitions as numbers, such as 0, 2, 5.')
  }
  const partitions = listed.length > 0 ? listed.map(Number) : undefined
  return { groupId, target: targetOf(draft), topic: draft.topic || undefined, partitions, isDryRun }
}

export function ResetOffsets(props: { group: GroupDetail; onClose: () => void }): VNode {
  const { groupId, topics, memberCount } = props.group
  const [draft, setDraft] = useState<Draft>({
    to: 'earliest',
    amount: '',
    time: toLocalInput(Date.now() - DEFAULT_AGE_MS),
    topic: '',
    partitions: '',
  })
  const [tried, setTried] = useState<{ draft: Draft; result: ResetResult }>()
  const preview = tried?.draft === draft ? tried.result : undefined
  const hasMembers = (memberCount ?? 0) > 0
  const bind = <Part extends keyof Draft>(part: Part) => ({
    value: draft[part],
    onChange: (value: Draft[Part]) => setDraft({ ...draft, [part]: value }),
  })
  const submit = async (): Promise<string | null> => {
    const result = await call('resetOffsets', resetOf(groupId, draft, preview === undefined))
    if (preview) return `Reset the offsets of ${plural(result.total, 'partition')}.`
    setTried({ draft, result })
    return null
  }
  return (
    <FormDialog
      title="Reset offsets"
      verb={preview ? `Reset ${plural(preview.total, 'partition')}` : 'Preview'}
      isWide
      isDangerous={preview !== undefined}
      isBlocked={preview !== undefined && (hasMembers || preview.total === 0)}
      action={submit}
      onClose={props.onClose}
    >
      {hasMembers && (
        <Notice tone="warn" title="Stop the consumers first">
          Offsets can be reset only while a group has no members. A preview works now.
        </Notice>
      )}
      <div class="fields">
        <Select label="Move to" options={TARGETS} {...bind('to')} />
        {draft.to === 'offset' && (
          <Field label="Offset" type="number" min={0} required {...bind('amount')} />
        )}
        {draft.to === 'shift' && (
          <Field
            label="Shift by"
            type="number"
            placeholder="-10 goes back"
            required
            {...bind('amount')}
          />
        )}
        {draft.to === 'time' && (
          <Field label="Time" type="datetime-local" required {...bind('time')} />
        )}
        <Select
          label="Topic"
          options={[
            ['', 'All'],
            ...topics.map(({ topic }) => [topic, visibleLine(topic)] as const),
          ]}
          {...bind('topic')}
        />
        <Field
          label="Partitions"
          placeholder="All"
          disabled={draft.topic === ''}
          {...bind('partitions')}
        />
      </div>
      {preview && <Moves result={preview} />}
    </FormDialog>
  )
}

const COLUMNS: readonly Column<ResetResult['rows'][number]>[] = [
  { title: 'Topic', class: 'name', cell: ({ topic }) => <Name of={topic} /> },
  { title: 'Partition', class: 'number', cell: ({ partition }) => partition },
  { title: 'Now', class: 'number', cell: ({ previousOffset }) => formatCount(previousOffset) },
  { title: 'After', class: 'number', cell: ({ offset }) => <b>{formatCount(offset)}</b> },
  {
    title: 'Effect',
    cell: ({ previousOffset, offset, isClamped }) => (
      <>
        {previousOffset === null ? UNKNOWN : effectOf(offset - previousOffset)}{' '}
        {isClamped && <Badge tone="warn">Limited to the log</Badge>}
      </>
    ),
  },
]

function effectOf(change: number): string {
  if (change === 0) return 'None'
  return change > 0 ? `Skips ${formatCount(change)}` : `Reads ${formatCount(-change)} again`
}

function Moves({ result: { rows, total } }: { result: ResetResult }): VNode {
  const [page, setPage] = useState(0)
  const card = useRef<HTMLDivElement>(null)
  // Away from the form, so that a second Enter does not carry out what has not been read.
  useLayoutEffect(() => card.current?.focus(), [])
  return (
    <div class="card" ref={card} tabIndex={-1}>
      <Table
        label="Preview"
        columns={COLUMNS}
        rows={rows.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS)}
        keyOf={({ topic, partition }) => `${topic}-${partition}`}
      />
      <Pager
        total={rows.length}
        unit={total > rows.length ? `listed, of ${formatCount(total)} in all` : ''}
        size={PAGE_ROWS}
        page={page}
        onChange={setPage}
      />
    </div>
  )
}
