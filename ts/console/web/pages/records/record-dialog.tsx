// One record, whole.

import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'

import type { Bytes, ShownRecord } from '../../../contract.js'
import { Dialog } from '../../components/dialog.js'
import { Loading } from '../../components/feedback.js'
import { Refusal } from '../../components/loaded.js'
import { Pager, Table } from '../../components/table.js'
import { call, Problem } from '../../data/call.js'
import { runUntilCleanUp } from '../../data/rest.js'
import type { Query } from '../../data/use-query.js'
import { formatCount, formatTimestamp } from '../../text/format.js'
import { Payload } from './payload.js'
import { Preview, PREVIEW_BYTES } from './preview.js'
import type { Format } from './reading.js'

const PAGE_HEADERS = 20

interface RecordDialogProps {
  topic: string
  /** As the list has it, which may be cut. */
  listed: ShownRecord
  format: Format
  onClose: () => void
}

export function RecordDialog({ topic, listed, format, onClose }: RecordDialogProps): VNode {
  const { partition, offset, timestampMs, hasLogAppendTime } = listed
  const [{ data: record, problem }, setWhole] = useState<Query<ShownRecord>>(
    listed.isCut ? {} : { data: listed },
  )
  useEffect(() => {
    if (!listed.isCut) return
    return runUntilCleanUp(async (signal) => {
      try {
        setWhole({ data: await call('record', { topic, partition, offset }, signal) })
      } catch (error) {
        setWhole({ problem: Problem.from(error) })
      }
    })
  }, [])
  const stem = `${topic}-${partition}-${offset}`
  return (
    <Dialog title={`Offset ${offset} of partition ${partition}`} isWide onClose={onClose}>
      <div class="dialog-body">
        <p class="muted">
          {hasLogAppendTime ? 'Appended' : 'Created'} {formatTimestamp(timestampMs)} · timestamp{' '}
          <code>{timestampMs}</code>
        </p>
        {record ? (
          <>
            <Payload label="Key" bytes={record.key} format={format} fileName={`${stem}.key`} />
            <Payload
              label="Value"
              bytes={record.value}
              format={format}
              fileName={`${stem}.value`}
            />
            <Headers record={record} fileName={`${stem}.header`} />
          </>
        ) : (
          !problem && <Loading />
        )}
        <Refusal problem={problem} />
      </div>
    </Dialog>
  )
}

function Headers({ record, fileName }: { record: ShownRecord; fileName: string }): VNode {
  const { headers, headerCount } = record
  const [page, setPage] = useState(0)
  const first = page * PAGE_HEADERS
  const shown = (label: string, bytes: Bytes | null): VNode => {
    if ((bytes?.sizeBytes ?? 0) <= PREVIEW_BYTES) return <Preview bytes={bytes} format="auto" />
    return <Payload label={label} bytes={bytes} format="auto" fileName={fileName} />
  }
  return (
    <section class="payload headers">
      <header>
        <h3>Headers</h3>
        <span class="muted">
          {headers.length < headerCount && `the first ${formatCount(headers.length)} of `}
          {headerCount === 0 ? <i>none</i> : formatCount(headerCount)}
        </span>
      </header>
      {headers.length > 0 && (
        <Table
          label="Headers"
          columns={[
            { title: 'Name', class: 'name', cell: ({ key }) => shown('Header name', key) },
            { title: 'Value', class: 'name', cell: ({ value }) => shown('Header value', value) },
          ]}
          rows={headers.slice(first, first + PAGE_HEADERS)}
          keyOf={(_header, index) => first + index}
        />
      )}
      <Pager total={headers.length} size={PAGE_HEADERS} page={page} onChange={setPage} />
    </section>
  )
}
