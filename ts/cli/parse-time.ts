import { InvalidArgumentError } from 'commander'

const UNIT_MS: Readonly<Record<string, number>> = { s: 1e3, m: 60e3, h: 3600e3, d: 86_400e3 }

const AGO = /^(\d{1,9})([smhd])$/
/** Seconds have ten digits, and would quietly mean January 1970. */
const EPOCH_MS = /^\d{13}$/
const ISO_8601 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)(Z|[+-]\d\d:\d\d)?)?$/

/** Gives milliseconds since 1970. A time without a zone is in UTC, as in Kafka's tools. */
export function parseTime(text: string): number {
  const timeMs = EPOCH_MS.test(text) ? Number(text) : (parseAgo(text) ?? parseIso(text))
  // ListOffsets gives negative times meanings of their own.
  if (timeMs !== undefined) return Math.max(0, timeMs)
  throw new InvalidArgumentError(
    'Write a time as 2030-01-31T12:00:00Z, as 13 digits of milliseconds since 1970, ' +
      'or as how long ago it was: 90s, 15m, 2h or 7d.',
  )
}

function parseAgo(text: string): number | undefined {
  const [, count, unit = ''] = AGO.exec(text) ?? []
  const unitMs = UNIT_MS[unit]
  return unitMs && Date.now() - Number(count) * unitMs
}

function parseIso(text: string): number | undefined {
  const [, date, time = '00:00', zone = 'Z'] = ISO_8601.exec(text) ?? []
  const timeMs = Date.parse(`${date}T${time}${zone}`)
  if (date === undefined || Number.isNaN(timeMs)) return undefined
  // Date.parse takes 30 February for a day in March.
  return new Date(date).toISOString().startsWith(date) ? timeMs : undefined
}
