import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'

import type { RecordsQuery, ShownRecord } from '../../../contract.js'
import { Notice } from '../../components/feedback.js'
import { type Column, Table } from '../../components/table.js'
import { formatBytes, formatRanges, formatTimestamp } from '../../text/format.js'
import { Preview } from './preview.js'
import type { Format } from './reading.js'

/** What browsing and tailing are both given. */
export interface ViewProps {
  query: RecordsQuery
  format: Format
  formatSwitch: VNode
  onOpen: (record: ShownRecord) => void
}

interface RecordTableProps extends Pick<ViewProps, 'format' | 'onOpen'> {
  records: readonly ShownRecord[]
}

export const placeOf = ({ partition, offset }: ShownRecord): string => `${partition}@${offset}`

export function RecordTable({ records, format, onOpen }: RecordTableProps): VNode {
  return useMemo(
    () => (
      <Table
        label="Records"
        columns={columnsFor(format)}
        rows={records}
        keyOf={placeOf}
        // A click that ends a selection of text is not meant to open anything.
        onRowClick={(record) => getSelection()?.type !== 'Range' && onOpen(record)}
      />
    ),
    [records, format, onOpen],
  )
}

function columnsFor(format: Format): Column<ShownRecord>[] {
  return [
    {
      title: 'Timestamp',
      class: 'time',
      // It gives the keyboard a way to the row's click.
      cell: ({ timestampMs, partition, offset }) => (
        <button class="link" aria-label={`Open offset ${offset} of partition ${partition}`}>
          {formatTimestamp(timestampMs)}
        </button>
      ),
    },
    { title: 'Partition', class: 'number partition', cell: ({ partition }) => partition },
    { title: 'Offset', class: 'number offset', cell: ({ offset }) => offset },
    { title: 'Key', class: 'key', cell: ({ key }) => <Preview bytes={key} format={format} /> },
    {
      title: 'Value',
      class: 'value',
      cell: ({ value }) => <Preview bytes={value} format={format} />,
    },
    { title: 'Headers', class: 'number wide-only', cell: ({ headerCount }) => headerCount || '' },
    {
      title: 'Size',
      class: 'number wide-only',
      cell: ({ value }) => value && formatBytes(value.sizeBytes),
    },
  ]
}

export function OfflineNotice({ partitions }: { partitions: readonly number[] }): VNode | null {
  if (partitions.length === 0) return null
  return (
    <Notice tone="warn" title="Some records may be missing">
      Partitions without a leader cannot be read: {formatRanges(partitions)}.
    </Notice>
  )
}
