// Turns the brokers' counters into what the charts show.

import type { BrokerFigures } from '../../../contract.js'

export interface Sample {
  readonly timeMs: number
  readonly brokers: readonly BrokerFigures[]
}

export interface Rates {
  readonly bytesInPerSecond: number
  readonly bytesOutPerSecond: number
  readonly recordsPerSecond: number
  readonly producesPerSecond: number
  readonly fetchesPerSecond: number
  /** The times are null where there was no request. The percentile is the slowest broker's. */
  readonly produceMeanMs: number | null
  readonly produceP99Ms: number | null
  readonly queueMeanMs: number | null
  readonly queuedRequests: number
}

export interface Point {
  readonly timeMs: number
  /** Null where no broker was heard twice. */
  readonly rates: Rates | null
}

/** Samples further apart leave a gap, since the page was not looking. */
const GAP_MS = 15_000

/** Of one broker, or of all if `brokerId` is null. */
export function pointsOf(samples: readonly Sample[], brokerId: number | null): Point[] {
  return samples.slice(1).map((sample, index) => {
    const earlier = samples[index]
    const isGap = earlier === undefined || sample.timeMs - earlier.timeMs > GAP_MS
    return { timeMs: sample.timeMs, rates: isGap ? null : ratesOf(earlier, sample, brokerId) }
  })
}

type Counter = (figures: BrokerFigures) => number

function ratesOf(earlier: Sample, later: Sample, brokerId: number | null): Rates | null {
  const pairs = later.brokers.flatMap((after) => {
    const before = earlier.brokers.find((broker) => broker.brokerId === after.brokerId)
    const isWanted = brokerId === null || brokerId === after.brokerId
    // A broker that has started again counts from zero.
    return isWanted && before && before.uptimeMs < after.uptimeMs ? [{ before, after }] : []
  })
  if (pairs.length === 0) return null
  const sum = (term: (before: BrokerFigures, after: BrokerFigures) => number): number => {
    return pairs.reduce((total, { before, after }) => total + term(before, after), 0)
  }
  // A deleted topic may take its share of a counter with it.
  const step = (of: Counter, before: BrokerFigures, after: BrokerFigures): number => {
    return Math.max(0, of(after) - of(before))
  }
  const perSecond = (of: Counter): number => {
    return sum((before, after) => {
      return (1000 * step(of, before, after)) / (after.uptimeMs - before.uptimeMs)
    })
  }
  const meanMs = (kind: 'produce' | 'queue'): number | null => {
    const count = perSecond((figures) => figures[kind].count)
    return count === 0 ? null : perSecond((figures) => figures[kind].sumMs) / count
  }
  return {
    bytesInPerSecond: perSecond(({ bytesIn }) => bytesIn),
    bytesOutPerSecond: perSecond(({ bytesOut }) => bytesOut),
    recordsPerSecond: perSecond(({ messagesIn }) => messagesIn),
    producesPerSecond: perSecond(({ produce }) => produce.count),
    fetchesPerSecond: perSecond(({ fetch }) => fetch.count),
    produceMeanMs: meanMs('produce'),
    produceP99Ms: Math.max(...pairs.map(({ after }) => after.produce.p99Ms)) || null,
    queueMeanMs: meanMs('queue'),
    queuedRequests: sum((_before, after) => after.queuedRequests),
  }
}
