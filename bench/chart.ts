import type { Results } from './benchmark.js'
import { formatNumber } from './progress.js'

const WIDTH = 860
const MARGIN = 16
const PLOT = { left: 400, right: WIDTH - 70, top: 76 }
const ROW_HEIGHT = 22
const BAR_HEIGHT = 14
/** A page's theme need not be the browser's, so it has its own ground. */
const STYLE = `
  text { font: 13px system-ui, sans-serif; fill: #1f2328 }
  .title { font-size: 16px; font-weight: 600 }
  .faint { fill: #59636e }
  .ground { fill: #fff }
  .win { fill: #0969da }
  .loss { fill: #bc4c00 }
  .grid { stroke: #d1d9e0 }
  .ink { stroke: #1f2328 }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc }
    .faint { fill: #9198a1 }
    .ground { fill: #0d1117 }
    .win { fill: #4493f8 }
    .loss { fill: #f0883e }
    .grid { stroke: #3d444d }
    .ink { stroke: #f0f6fc }
  }`

/** Each load's main ratios on a logarithmic axis, so that a loss is as long as an equal win. */
export function drawChart({ brokers, figures, machine, date }: Results): string {
  const rows = figures.flatMap(({ load, name, isHeadline, timesBetter }) =>
    isHeadline && timesBetter ? [{ label: `${load}: ${name}`, ...timesBetter }] : [],
  )
  const [first, second] = brokers
  if (!first || !second || rows.length === 0) {
    throw new Error('A chart needs a load that has compared two brokers')
  }
  const lowest = Math.min(-1, Math.floor(Math.log2(Math.min(...rows.map(({ min }) => min)))))
  const highest = Math.max(1, Math.ceil(Math.log2(Math.max(...rows.map(({ max }) => max)))))
  const xOf = (ratio: number) =>
    Math.round(
      PLOT.left + ((Math.log2(ratio) - lowest) / (highest - lowest)) * (PLOT.right - PLOT.left),
    )
  const bottom = PLOT.top + rows.length * ROW_HEIGHT
  const height = bottom + MARGIN

  const grid = Array.from({ length: highest - lowest + 1 }, (_, step) => {
    const power = lowest + step
    const x = xOf(2 ** power)
    return [
      `<path class="${power === 0 ? 'ink' : 'grid'}" d="M${x} ${PLOT.top}V${bottom}"/>`,
      text(x, PLOT.top - 6, 'middle', power < 0 ? `1/${2 ** -power}` : `${2 ** power}`, 'faint'),
    ]
  })
  const bars = rows.map(({ label, median, min, max }, index) => {
    const middle = PLOT.top + (index + 0.5) * ROW_HEIGHT
    const bar = `M${xOf(1)} ${middle - BAR_HEIGHT / 2}H${xOf(median)}v${BAR_HEIGHT}H${xOf(1)}z`
    return [
      text(MARGIN, middle + 4, 'start', label),
      `<path class="${median < 1 ? 'loss' : 'win'}" d="${bar}"/>`,
      `<path class="ink" d="M${xOf(min)} ${middle}H${xOf(max)}"/>`,
      text(WIDTH - MARGIN, middle + 4, 'end', formatNumber(median)),
    ]
  })
  const title = `How many times better ${first.name} is than ${second.name}`
  const legend =
    'Left of 1 is a loss. A bar is the median of the rounds, a line their range. ' +
    `${machine.cores} cores, ${date.slice(0, 10)}.`
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>${escapeXml(title)}</title>`,
    `<style>${STYLE}\n</style>`,
    `<rect class="ground" width="${WIDTH}" height="${height}" rx="6"/>`,
    text(MARGIN, 28, 'start', title, 'title'),
    text(MARGIN, 48, 'start', legend, 'faint'),
    ...grid.flat(),
    ...bars.flat(),
    '</svg>\n',
  ].join('\n')
}

function text(x: number, y: number, anchor: string, content: string, style?: string): string {
  const look = style === undefined ? '' : ` class="${style}"`
  return `<text x="${x}" y="${y}" text-anchor="${anchor}"${look}>${escapeXml(content)}</text>`
}

function escapeXml(content: string): string {
  return content.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
}
