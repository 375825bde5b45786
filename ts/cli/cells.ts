// How values look in a table.

/** An empty cell would shift the columns for `awk`. */
export function orDash(value: string | number | null | undefined): string | number {
  return value === '' ? '-' : (value ?? '-')
}

/** Lines of a label and its value, with the values aligned. */
export function fields(values: Readonly<Record<string, string | number | null>>): string[] {
  const width = Math.max(...Object.keys(values).map((label) => label.length))
  return Object.entries(values).map(([label, value]) => `${label.padEnd(width)}  ${orDash(value)}`)
}

/** Ascending numbers as `0-3,7`. */
export function runsOf(numbers: readonly number[]): string {
  const runs: [first: number, last: number][] = []
  for (const number of numbers) {
    const run = runs.at(-1)
    if (run?.[1] === number - 1) run[1] = number
    else runs.push([number, number])
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join()
}
