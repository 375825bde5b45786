// Numbers and times as the pages show them.

const whole = new Intl.NumberFormat('en-US')
const rounded = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 })
const compact = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3, notation: 'compact' })
const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB']

/** Stands for a figure that is not known. */
export const UNKNOWN = '–'

export function formatCount(count: number | null): string {
  return count === null ? UNKNOWN : whole.format(count)
}

export const formatCompact = (value: number): string => compact.format(value)

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`
}

export function formatBytes(bytes: number | null): string {
  if (bytes === null) return UNKNOWN
  let unit = 0
  // Whatever would be rounded to 1,000 takes the next unit.
  while (bytes / 1000 ** unit >= 999.5 && unit < BYTE_UNITS.length - 1) unit++
  return `${rounded.format(bytes / 1000 ** unit)} ${BYTE_UNITS[unit]}`
}

export function formatDuration(ms: number): string {
  if (ms > 0 && ms < 1) return `${rounded.format(ms * 1000)} µs`
  if (ms < 1000) return `${rounded.format(ms)} ms`
  if (ms < 60_000) return `${rounded.format(ms / 1000)} s`
  if (ms < 3_600_000) return `${rounded.format(ms / 60_000)} min`
  if (ms < 86_400_000) return `${rounded.format(ms / 3_600_000)} h`
  return `${rounded.format(ms / 86_400_000)} d`
}

const padded = (value: number, digits = 2): string => String(value).padStart(digits, '0')

export function formatClock(date: Date): string {
  return `${padded(date.getHours())}:${padded(date.getMinutes())}:${padded(date.getSeconds())}`
}

/** In the browser's time zone. A producer may send any number, also one that is no date. */
export function formatTimestamp(ms: number): string {
  const date = new Date(ms)
  if (ms < 0) return UNKNOWN
  if (Number.isNaN(date.getTime())) return String(ms)
  const day = `${date.getFullYear()}-${padded(date.getMonth() + 1)}-${padded(date.getDate())}`
  return `${day} ${formatClock(date)}.${padded(date.getMilliseconds(), 3)}`
}

/** Runs become ranges, as in `0–3, 7`. */
export function formatRanges(numbers: readonly number[]): string {
  const runs: [number, number][] = []
  for (const number of numbers.toSorted((a, b) => a - b)) {
    const run = runs.at(-1)
    if (run?.[1] === number - 1) run[1] = number
    else runs.push([number, number])
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(', ')
}

/** As an input of the type `datetime-local` takes it. */
export function toLocalInput(ms: number): string {
  return formatTimestamp(ms).replace(' ', 'T').slice(0, -'.000'.length)
}
