import { type Spread, spreadOf, timesBetter } from './statistics.js'
import { type TrafficResult, UNITS } from './traffic.js'

/** One row of the result table. */
export interface Figure {
  readonly load: string
  readonly name: string
  /** For each broker, one sample a round, or none if the load cannot run on it. */
  readonly samples: readonly (readonly number[])[]
  readonly spreads: readonly (Spread | undefined)[]
  /** The first broker against the second, where there are two. */
  readonly timesBetter: Spread | undefined
}

export function figureOf(
  load: string,
  name: string,
  better: 'higher' | 'lower',
  samples: Figure['samples'],
): Figure {
  const [first, second] = samples
  return {
    load,
    name,
    samples,
    spreads: samples.map((series) => (series.length > 0 ? spreadOf(series) : undefined)),
    timesBetter: first?.length && second?.length ? timesBetter(first, second, better) : undefined,
  }
}

export function trafficFigures({ load, warmUps, rounds }: TrafficResult): Figure[] {
  const units = UNITS[load.counts]
  const rates = rounds.map((series) => series.map((round) => round.rate))
  const costs = rounds.map((series) => series.map((round) => round.cost))
  const coldRates = warmUps.map((warmUp) => warmUp.rounds.slice(0, 1).map((round) => round.rate))
  return [
    figureOf(load.name, units.rate, 'higher', rates),
    figureOf(load.name, `broker CPU, ${units.cost}`, 'lower', costs),
    figureOf(load.name, `cold, ${units.rate}`, 'higher', coldRates),
  ]
}
