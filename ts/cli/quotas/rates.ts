// Rates as people write them.
import { InvalidArgumentError } from 'commander'

const RATE = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?)b|b)?(?:\/s)?$/i

/** Gives bytes a second. A bare M or an Mb could mean two things, and is refused. */
export function parseByteRate(text: string): number {
  const [, digits, prefix, binary] = RATE.exec(text.trim()) ?? []
  const power = prefix ? 'kmgt'.indexOf(prefix.toLowerCase()) + 1 : 0
  const rate = Math.round(Number(digits) * (binary ? 1024 : 1000) ** power)
  if (rate >= 1 && Number.isSafeInteger(rate) && !/[KMGT]i?b/.test(text)) return rate
  throw new InvalidArgumentError(
    'It must be bytes a second, at least 1: a number, or one with kB, MB, GB, KiB, MiB or GiB.',
  )
}

export function parsePercentage(text: string): number {
  const percentage = /^\d{1,9}(\.\d+)? ?%?$/.test(text) ? Number.parseFloat(text) : 0
  if (percentage > 0) return percentage
  throw new InvalidArgumentError("It must be a share of one thread's time above 0, such as 50%.")
}

/** In the units that it was most likely written in. */
export function formatByteRate(rate: number): string {
  const spellings = [1000, 1024].map((base) => {
    const units = base === 1000 ? ['B', 'kB', 'MB', 'GB', 'TB'] : ['B', 'KiB', 'MiB', 'GiB', 'TiB']
    const power = Math.max(
      0,
      units.findLastIndex((_, index) => rate >= base ** index),
    )
    const amount = Number((rate / base ** power).toFixed(2))
    return { text: `${amount} ${units[power]}/s`, isExact: amount * base ** power === rate }
  })
  return spellings.findLast(({ isExact }) => isExact)?.text ?? `${rate} B/s`
}
