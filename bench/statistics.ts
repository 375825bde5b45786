export interface Spread {
  readonly median: number
  readonly min: number
  readonly max: number
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2
}

export function spreadOf(values: readonly number[]): Spread {
  return { median: median(values), min: Math.min(...values), max: Math.max(...values) }
}

/**
 * How many times better `first` is than `second`. Each round is compared with its neighbour in
 * time, which cancels what slowed the machine for both.
 */
export function timesBetter(
  first: readonly number[],
  second: readonly number[],
  better: 'higher' | 'lower',
): Spread {
  const ratios = first.map((value, round) => value / (second[round] ?? NaN))
  return spreadOf(better === 'higher' ? ratios : ratios.map((ratio) => 1 / ratio))
}

const LEVEL_WINDOW_ROUNDS = 3
export const LEVEL_ROUNDS = 2 * LEVEL_WINDOW_ROUNDS
const LEVEL_MAX_GAIN = 1.03

/** Whether the last three rates have gained no more than 3% on the three before. */
export function hasLevelled(rates: readonly number[]): boolean {
  if (rates.length < LEVEL_ROUNDS) return false
  const earlier = rates.slice(-LEVEL_ROUNDS, -LEVEL_WINDOW_ROUNDS)
  return median(rates.slice(-LEVEL_WINDOW_ROUNDS)) <= median(earlier) * LEVEL_MAX_GAIN
}

/** Measures each subject once a round, in the order AB, BA, AB..., and groups by subject. */
export async function alternate<Subject, Sample>(
  subjects: readonly Subject[],
  rounds: number,
  measure: (subject: Subject, round: number) => Promise<Sample>,
): Promise<Sample[][]> {
  const series = subjects.map((subject) => ({ subject, samples: [] as Sample[] }))
  for (let round = 1; round <= rounds; round++) {
    for (const { subject, samples } of round % 2 === 1 ? series : series.toReversed()) {
      samples.push(await measure(subject, round))
    }
  }
  return series.map(({ samples }) => samples)
}
