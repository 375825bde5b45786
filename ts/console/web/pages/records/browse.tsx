// One page of records at a time. A search goes on reading until it has a page, or is stopped.

import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'

import type { RecordsPage, RecordsQuery } from '../../../contract.js'
import { Loading, Placeholder } from '../../components/feedback.js'
import { Failed, Stale } from '../../components/loaded.js'
import { Step } from '../../components/table.js'
import { call, Problem } from '../../data/call.js'
import { rest, runUntilCleanUp } from '../../data/rest.js'
import { PAGE_ROWS } from '../../data/use-list.js'
import { RETRY_MS } from '../../data/use-query.js'
import { formatBytes, formatCount, plural } from '../../text/format.js'
import { OfflineNotice, RecordTable, type ViewProps } from './record-table.js'

interface Scan {
  /** The answers so far, as one. */
  readonly found: RecordsPage
  readonly isRunning: boolean
  readonly problem?: Problem
}

const NOTHING: RecordsPage = {
  records: [],
  cursor: null,
  scannedRecords: 0,
  scannedBytes: 0,
  remainingRecords: 0,
  offlinePartitions: [],
}

async function scanPage(
  query: RecordsQuery,
  report: (scan: Scan) => void,
  signal: AbortSignal,
): Promise<void> {
  let found = NOTHING
  for (let isRunning = true; isRunning && !signal.aborted;) {
    try {
      const cursor = found.cursor ?? query.cursor
      const page = await call('records', { ...query, cursor, limit: PAGE_ROWS }, signal)
      found = {
        ...page,
        records: [...found.records, ...page.records],
        scannedRecords: found.scannedRecords + page.scannedRecords,
        scannedBytes: found.scannedBytes + page.scannedBytes,
      }
      isRunning = found.cursor !== null && found.records.length < PAGE_ROWS
      report({ found, isRunning })
    } catch (error) {
      if (signal.aborted) return
      const problem = Problem.from(error)
      isRunning = problem.isPassing
      report({ found, isRunning, problem })
      await rest(RETRY_MS, signal)
    }
  }
}

export function Browse({ query, formatSwitch, ...table }: ViewProps): VNode {
  // Where each page began, from the second to the one that is shown.
  const [cursors, setCursors] = useState<readonly string[]>([])
  const [isStopped, setStopped] = useState(false)
  const [scan, setScan] = useState<Scan>({ found: NOTHING, isRunning: true })
  useEffect(() => {
    if (isStopped) return
    return runUntilCleanUp((signal) => {
      return scanPage({ ...query, cursor: cursors.at(-1) }, setScan, signal)
    })
  }, [cursors, isStopped])
  const turnTo = (next: readonly string[]): void => {
    setCursors(next)
    setStopped(false)
    setScan({ found: NOTHING, isRunning: true })
  }

  const { found, problem } = scan
  const { records, cursor, remainingRecords } = found
  const isRunning = scan.isRunning && !isStopped
  const steps = (cursors.length > 0 || cursor !== null) && (
    <div class="row">
      <Step to="left" onClick={cursors.length > 0 && (() => turnTo(cursors.slice(0, -1)))} />
      Page {formatCount(cursors.length + 1)}
      <Step to="right" onClick={cursor !== null && (() => turnTo([...cursors, cursor]))} />
    </div>
  )
  let inPlaceOfRecords = <NoRecords query={query} isAll={cursor === null && !isStopped} />
  if (problem) inPlaceOfRecords = <Failed problem={problem} />
  else if (isRunning)
    inPlaceOfRecords = <Loading>{query.search ? 'Searching…' : 'Loading…'}</Loading>
  return (
    <>
      <div class="toolbar status">
        <div class="row">
          <span role="status" aria-busy={isRunning}>
            {plural(records.length, 'record')}
            {query.search &&
              ` found in ${formatCount(found.scannedRecords)} (${formatBytes(found.scannedBytes)})`}
            {cursor !== null && ` · up to ${formatCount(remainingRecords)} more to read`}
          </span>
          {isRunning && cursor !== null && (
            <button class="small" onClick={() => setStopped(true)}>
              Stop
            </button>
          )}
        </div>
        <div class="row">
          {formatSwitch}
          {steps}
        </div>
      </div>
      <OfflineNotice partitions={found.offlinePartitions} />
      {records.length === 0 ? (
        inPlaceOfRecords
      ) : (
        <>
          <Stale problem={problem} />
          <RecordTable records={records} {...table} />
          {steps && <div class="pager">{steps}</div>}
        </>
      )}
    </>
  )
}

function NoRecords({ query, isAll }: { query: RecordsQuery; isAll: boolean }): VNode {
  if (query.search) {
    return (
      <Placeholder icon="search" title="No record matches">
        {isAll ? 'The search has reached the end.' : 'The next page goes on searching.'}
      </Placeholder>
    )
  }
  return (
    <Placeholder icon="topics" title="No records here">
      A live tail shows new ones as they arrive.
    </Placeholder>
  )
}
