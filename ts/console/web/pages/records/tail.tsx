// New records as they arrive, the newest on top.

import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'

import type { RecordsPage, RecordsQuery, ShownRecord } from '../../../contract.js'
import { Badge, Loading, Placeholder } from '../../components/feedback.js'
import { Icon } from '../../components/icon.js'
import { Failed, Stale } from '../../components/loaded.js'
import { call, Problem } from '../../data/call.js'
import { rest, runUntilCleanUp } from '../../data/rest.js'
import { RETRY_MS } from '../../data/use-query.js'
import { formatCount, plural } from '../../text/format.js'
import { OfflineNotice, placeOf, RecordTable, type ViewProps } from './record-table.js'

const KEPT_RECORDS_MAX = 200
const INTERVAL_MS = 200
/** Further behind, the tail jumps to the end. A search does not, since it would miss matches. */
const BACKLOG_RECORDS_MAX = 2000

interface Followed {
  readonly records: readonly ShownRecord[]
  readonly cursor?: string | undefined
  readonly seenCount: number
  readonly skippedCount: number
  readonly backlogCount: number
  readonly offlinePartitions: readonly number[]
  readonly problem?: Problem
}

const AT_START: Followed = {
  records: [],
  seenCount: 0,
  skippedCount: 0,
  backlogCount: 0,
  offlinePartitions: [],
}

async function advance(
  query: RecordsQuery,
  last: Followed,
  signal: AbortSignal,
): Promise<Followed> {
  const ask = (change: Partial<RecordsQuery>): Promise<RecordsPage> => {
    return call('records', { ...query, limit: KEPT_RECORDS_MAX, ...change }, signal)
  }
  let page = await ask({ cursor: last.cursor })
  let newest = page.records.toReversed()
  let { skippedCount } = last
  if (!query.search && page.remainingRecords > BACKLOG_RECORDS_MAX) {
    skippedCount += page.remainingRecords
    // In this order a record that arrives in between comes twice, rather than never.
    page = await ask({})
    newest = [...(await ask({ start: { at: 'newest' } })).records]
  }
  const known = new Set(last.records.map(placeOf))
  const added = newest.filter((record) => !known.has(placeOf(record)))
  return {
    records:
      added.length > 0 ? [...added, ...last.records].slice(0, KEPT_RECORDS_MAX) : last.records,
    cursor: page.cursor ?? undefined,
    seenCount: last.seenCount + added.length,
    skippedCount,
    backlogCount: page.remainingRecords,
    offlinePartitions: page.offlinePartitions,
  }
}

async function follow(
  query: RecordsQuery,
  from: Followed,
  report: (followed: Followed) => void,
  signal: AbortSignal,
): Promise<void> {
  for (let followed = from; !signal.aborted;) {
    try {
      followed = await advance(query, followed, signal)
      report(followed)
      await rest(INTERVAL_MS, signal)
    } catch (error) {
      if (signal.aborted) return
      const problem = Problem.from(error)
      report({ ...followed, problem })
      if (!problem.isPassing) return
      await rest(RETRY_MS, signal)
    }
  }
}

export function Tail({ query, formatSwitch, ...table }: ViewProps): VNode {
  const [followed, setFollowed] = useState(AT_START)
  const [isPaused, setPaused] = useState(false)
  useEffect(() => {
    if (isPaused) return
    return runUntilCleanUp((signal) => follow(query, followed, setFollowed, signal))
  }, [isPaused])

  const { records, seenCount, skippedCount, backlogCount, problem } = followed
  let state = <Badge tone="good">Live</Badge>
  if (isPaused) state = <Badge>Paused</Badge>
  else if (problem) state = <Badge tone="bad">Interrupted</Badge>
  let inPlaceOfRecords = (
    <Placeholder icon="overview" title="Waiting for new records">
      They show here as they are produced{query.search && ', if they match the search'}.
    </Placeholder>
  )
  if (problem) inPlaceOfRecords = <Failed problem={problem} />
  else if (followed === AT_START) inPlaceOfRecords = <Loading />
  return (
    <>
      <div class="toolbar status">
        <div class="row">
          {state}
          <span>
            {plural(seenCount, 'new record')}
            {seenCount > records.length && ` · the last ${records.length} are kept`}
            {skippedCount > 0 && ` · about ${formatCount(skippedCount)} skipped to keep up`}
            {backlogCount > 0 && ` · ${formatCount(backlogCount)} behind`}
          </span>
          <button class="small" onClick={() => setPaused(!isPaused)}>
            <Icon name={isPaused ? 'play' : 'pause'} /> {isPaused ? 'Resume' : 'Pause'}
          </button>
        </div>
        {formatSwitch}
      </div>
      <OfflineNotice partitions={followed.offlinePartitions} />
      {records.length === 0 ? (
        inPlaceOfRecords
      ) : (
        <>
          <Stale problem={problem} />
          <RecordTable records={records} {...table} />
        </>
      )}
    </>
  )
}
