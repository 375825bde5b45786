import type { VNode } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'

import type { BrokerRow } from '../../../contract.js'
import { Chart, type Series } from '../../components/chart.js'
import { Notice } from '../../components/feedback.js'
import { Select } from '../../components/inputs.js'
import { Store, useStore } from '../../data/store.js'
import { useQuery } from '../../data/use-query.js'
import { formatBytes, formatCompact, formatDuration } from '../../text/format.js'
import { visibleLine } from '../../text/visible.js'
import { type Point, pointsOf, type Rates, type Sample } from './rates.js'

const SAMPLE_INTERVAL_MS = 1000
const HISTORY_MS = 5 * 60_000

/** Outside the page, so that a look at a topic does not empty the charts. */
const history = new Store<readonly Sample[]>([])

const bytesPerSecond = (bytes: number): string => `${formatBytes(bytes)}/s`
const perSecond = (count: number): string => `${formatCompact(count)}/s`

function line(label: string, name: keyof Rates, format: (value: number) => string): Series<Point> {
  return { label, format, valueOf: ({ rates }) => rates?.[name] ?? null }
}

const CHARTS = Object.entries({
  Throughput: [
    line('In', 'bytesInPerSecond', bytesPerSecond),
    line('Out', 'bytesOutPerSecond', bytesPerSecond),
  ],
  Traffic: [
    line('Records in', 'recordsPerSecond', perSecond),
    line('Produce', 'producesPerSecond', perSecond),
    line('Fetch', 'fetchesPerSecond', perSecond),
  ],
  'Produce latency': [
    line('Mean', 'produceMeanMs', formatDuration),
    line('p99 over a minute', 'produceP99Ms', formatDuration),
  ],
  'Request queue': [
    line('Mean wait', 'queueMeanMs', formatDuration),
    line('Waiting', 'queuedRequests', formatCompact),
  ],
})

export function Charts({ brokers }: { brokers: readonly BrokerRow[] }): VNode {
  const { data, problem } = useQuery('figures', {}, SAMPLE_INTERVAL_MS)
  const [brokerId, setBrokerId] = useState('')
  useEffect(() => {
    if (data === undefined) return
    const timeMs = Date.now()
    const kept = history.value.filter(
      (old) => old.timeMs < timeMs && old.timeMs > timeMs - HISTORY_MS,
    )
    history.set([...kept, { timeMs, brokers: data.brokers }])
  }, [data])
  const samples = useStore(history)
  const points = useMemo(() => {
    return pointsOf(samples, brokerId === '' ? null : Number(brokerId))
  }, [samples, brokerId])

  if (problem && !problem.isPassing) {
    return (
      <Notice tone="neutral" title="No charts">
        {visibleLine(problem.message)}
      </Notice>
    )
  }
  return (
    <>
      {brokers.length > 1 && (
        <div class="inline-field">
          <Select
            label="Charts of"
            options={[
              ['', 'All brokers'],
              ...brokers.map(({ id }) => [String(id), `Broker ${id}`] as const),
            ]}
            value={brokerId}
            onChange={setBrokerId}
          />
        </div>
      )}
      <div class="charts">
        {CHARTS.map(([title, series]) => (
          <Chart key={title} title={title} series={series} points={data ? points : []} />
        ))}
      </div>
    </>
  )
}
