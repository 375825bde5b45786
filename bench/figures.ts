import { formatNumber } from './progress.js'
import { type Spread, spreadOf, timesBetter } from './statistics.js'

/** One value that a round measured. */
export interface Reading {
  readonly name: string
  readonly better: 'higher' | 'lower'
  readonly value: number
  /** What the load is for, and so what the chart shows. */
  readonly isHeadline?: boolean
}

export function higher(name: string, value: number): Reading {
  return { name, better: 'higher', value }
}

export function lower(name: string, value: number): Reading {
  return { name, better: 'lower', value }
}

export function headline(reading: Reading): Reading {
  return { ...reading, isHeadline: true }
}

export function formatReadings(readings: readonly Reading[]): string {
  return readings.map(({ name, value }) => `${name}: ${formatNumber(value)}`).join('; ')
}

/** One row of the result table. */
export interface Figure extends Omit<Reading, 'value'> {
  readonly load: string
  /** For each broker, one sample a round, or none if it cannot be measured there. */
  readonly samples: readonly (readonly number[])[]
  readonly spreads: readonly (Spread | null)[]
  /** The first broker against the second, where there are two and no sample is 0. */
  readonly timesBetter: Spread | null
}

/** For each broker, the readings of each round. */
export type Readings = readonly (readonly (readonly Reading[])[])[]

export function figuresOf(load: string, readings: Readings): Figure[] {
  const kinds = new Map(readings.flat(2).map((reading) => [reading.name, reading]))
  return [...kinds.values()].map(({ name, better, isHeadline }) => {
    const samples = readings.map((rounds) =>
      rounds.flat().flatMap((reading) => (reading.name === name ? [reading.value] : [])),
    )
    const [first, second] = samples
    const hasRatio = first?.length && second?.length && !samples.flat().includes(0)
    return {
      load,
      name,
      better,
      isHeadline,
      samples,
      spreads: samples.map((series) => (series.length > 0 ? spreadOf(series) : null)),
      timesBetter: hasRatio ? timesBetter(first, second, better) : null,
    }
  })
}
