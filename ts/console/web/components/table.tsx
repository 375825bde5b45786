// Tables, and the ways through long ones.

import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks'

import type { Page } from '../../contract.js'
import { type List, PAGE_ROWS } from '../data/use-list.js'
import type { Query } from '../data/use-query.js'
import { formatCount } from '../text/format.js'
import { Placeholder } from './feedback.js'
import { Icon } from './icon.js'
import { Loaded } from './loaded.js'

export interface Column<Row> {
  readonly title: string
  /** A `name` wraps, a `number` stands on the right, and an `action` has no title to be seen. */
  readonly class?: string
  readonly cell: (row: Row) => ComponentChildren
}

interface TableProps<Row> {
  label: string
  /** False leaves a column out. */
  columns: readonly (Column<Row> | false)[]
  keyOf: (row: Row, index: number) => string | number
  onRowClick?: (row: Row) => void
}

export function Table<Row>(props: TableProps<Row> & { rows: readonly Row[] }): VNode {
  const { label, rows, keyOf, onRowClick } = props
  const columns = props.columns.filter((column) => column !== false)
  return (
    <div class="scroller">
      <table class="data" aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, class: kind }) => (
              <th key={title} class={kind} scope="col">
                <span class={kind === 'action' ? 'unseen' : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf(row, index)} onClick={onRowClick && (() => onRowClick(row))}>
              {columns.map(({ title, class: kind, cell }) => (
                <td key={title} class={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

interface PagedTableProps<Row> extends TableProps<Row> {
  list: List
  query: Query<Page<Row>>
  /** For a list that is empty without a filter. */
  empty: ComponentChildren
}

export function PagedTable<Row>({ list, query, empty, ...table }: PagedTableProps<Row>): VNode {
  const total = query.data?.total
  useEffect(() => {
    if (total === undefined) return
    // The list may shrink under the page that is shown.
    const lastPage = Math.max(0, Math.ceil(total / PAGE_ROWS) - 1)
    if (list.page > lastPage) list.setPage(lastPage)
  }, [total])
  return (
    <Loaded query={query}>
      {(data) => {
        if (data.total === 0) return list.query.filter === undefined ? empty : <NoMatch />
        return (
          <>
            <Table {...table} rows={data.rows} />
            <Pager total={data.total} size={PAGE_ROWS} page={list.page} onChange={list.setPage} />
          </>
        )
      }}
    </Loaded>
  )
}

export function NoMatch(): VNode {
  return (
    <Placeholder icon="search" title="Nothing matches">
      Try a shorter filter.
    </Placeholder>
  )
}

interface PagerProps {
  total: number
  size: number
  page: number
  unit?: string
  onChange: (page: number) => void
}

export function Pager({ total, size, page, unit, onChange }: PagerProps): VNode | null {
  const pages = Math.ceil(total / size)
  const input = useRef<HTMLInputElement>(null)
  // Not by `value`, which each refresh would write over what is being typed.
  useLayoutEffect(() => {
    if (input.current) input.current.value = String(page + 1)
  }, [page, pages])
  if (pages <= 1) return null
  const goTo = (wanted: number): void => onChange(Math.max(0, Math.min(wanted, pages - 1)))
  return (
    <div class="pager">
      <span>
        {formatCount(page * size + 1)}–{formatCount(Math.min(total, (page + 1) * size))} of{' '}
        {formatCount(total)} {unit}
      </span>
      <div class="row">
        <Step to="left" onClick={page > 0 && (() => goTo(page - 1))} />
        <input
          type="number"
          aria-label="Page"
          min={1}
          max={pages}
          ref={input}
          onChange={({ currentTarget }) => goTo(Math.trunc(Number(currentTarget.value)) - 1)}
        />
        of {formatCount(pages)}
        <Step to="right" onClick={page < pages - 1 && (() => goTo(page + 1))} />
      </div>
    </div>
  )
}

export function Step(props: { to: 'left' | 'right'; onClick: (() => void) | false }): VNode {
  return (
    <button
      type="button"
      class="small"
      aria-label={props.to === 'left' ? 'Previous page' : 'Next page'}
      disabled={!props.onClick}
      onClick={props.onClick || undefined}
    >
      <Icon name={props.to} />
    </button>
  )
}
