// A line chart over time, whose legend gives the values under the pointer, or else the latest.

import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import UPlot from 'uplot'

import { formatClock, formatDuration, UNKNOWN } from '../text/format.js'

const SPAN_SECONDS_MIN = 60
/** With these, an idle axis shows no fraction of a byte or of a request. */
const TOP_MIN = 4
const TOP_MS_MIN = 0.1
const DARK = matchMedia('(prefers-color-scheme: dark)')

type Format = (value: number) => string

export interface Series<Point> {
  readonly label: string
  readonly valueOf: (point: Point) => number | null
  /** A series whose format is not the first one's gets an axis on the right. */
  readonly format: Format
}

interface ChartProps<Point> {
  title: string
  series: readonly Series<Point>[]
  points: readonly Point[]
}

export function Chart<Point extends { readonly timeMs: number }>(props: ChartProps<Point>): VNode {
  const { title, series, points } = props
  const holder = useRef<HTMLDivElement>(null)
  const [plot, setPlot] = useState<UPlot>()
  const [pointedAt, setPointedAt] = useState<number | null>(null)

  useEffect(() => {
    const element = holder.current
    if (element === null) return
    const size = () => ({ width: element.clientWidth, height: element.clientHeight })
    const hooks = { setCursor: [({ cursor }: UPlot) => setPointedAt(cursor.idx ?? null)] }
    const made = new UPlot({ ...size(), ...optionsFor(series), hooks }, undefined, element)
    const observer = new ResizeObserver(() => made.setSize(size()))
    const recolour = (): void => made.redraw()
    observer.observe(element)
    DARK.addEventListener('change', recolour)
    setPlot(made)
    return () => {
      observer.disconnect()
      DARK.removeEventListener('change', recolour)
      made.destroy()
    }
  }, [series])

  useEffect(() => {
    const seconds = points.map(({ timeMs }) => timeMs / 1000)
    plot?.setData([seconds, ...series.map(({ valueOf }) => points.map(valueOf))])
  }, [plot, points])

  const point = points.at(pointedAt ?? -1)
  return (
    <section class="card chart" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <dl class="legend">
          {series.map(({ label, valueOf, format }, index) => {
            const value = point ? valueOf(point) : null
            return (
              <div key={label} style={{ '--series': `var(--series-${index + 1})` }}>
                <dt>{label}</dt>
                <dd>{value === null ? UNKNOWN : format(value)}</dd>
              </div>
            )
          })}
        </dl>
      </header>
      <div class="plot" ref={holder} aria-hidden="true" />
    </section>
  )
}

/** A canvas knows no CSS variables, so each drawing looks them up. */
function colour(variable: string, alpha = ''): () => string {
  return () => getComputedStyle(document.body).getPropertyValue(variable).trim() + alpha
}

function optionsFor<Point>(
  series: readonly Series<Point>[],
): Omit<UPlot.Options, 'width' | 'height'> {
  const formats = [...new Set(series.map(({ format }) => format))]
  const axis = {
    stroke: colour('--muted'),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    ticks: { show: false },
  }
  const fromZero = (format: Format | undefined): UPlot.Scale => {
    const topMin = format === formatDuration ? TOP_MS_MIN : TOP_MIN
    return { range: (_plot, _min, max) => [0, Math.max(topMin, max * 1.15)] }
  }
  return {
    legend: { show: false },
    padding: [10, formats.length > 1 ? 0 : 24, 0, 0],
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: {
        // From the data, since uPlot widens the range of a single point to a day.
        range: ({ data: [seconds] }) => {
          const end = seconds[seconds.length - 1] ?? Date.now() / 1000
          return [Math.min(seconds[0] ?? end, end - SPAN_SECONDS_MIN), end]
        },
      },
      y0: fromZero(formats[0]),
      y1: fromZero(formats[1]),
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 70,
        grid: { show: false },
        values: (_plot, ticks) => ticks.map((seconds) => formatClock(new Date(seconds * 1000))),
      },
      // oxlint-disable-next-line typescript/no-unsafe-enum-assignment -- `side` has no enum at run time
      ...formats.map((format, index) => ({
        ...axis,
        scale: `y${index}`,
        side: index === 0 ? 3 : 1,
        size: 62,
        grid: { show: index === 0, stroke: colour('--line'), width: 1 },
        values: (_plot: UPlot, ticks: number[]) => ticks.map(format),
      })),
    ],
    series: [
      {},
      ...series.map(({ format }, index) => ({
        scale: `y${formats.indexOf(format)}`,
        stroke: colour(`--series-${index + 1}`),
        fill: colour(`--series-${index + 1}`, '14'),
        width: 1.75,
        points: { show: false },
      })),
    ],
  }
}
