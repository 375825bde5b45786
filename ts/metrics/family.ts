export type Labels = Readonly<Record<string, string | number>>

export type Sample = readonly [labels: Labels, value: number]

/** The series of one metric. */
export interface Family {
  readonly name: string
  readonly type: 'counter' | 'gauge'
  readonly help: string
  readonly labelNames: readonly string[]
  /** Taken a slice at a time. Between slices the broker works, and its state changes. */
  readonly samples: Iterable<Sample>
}

export interface Labelled {
  readonly labelNames: readonly string[]
  readonly samples: Iterable<Sample>
}

function familyOf(type: Family['type']) {
  return (name: string, help: string, series: number | Labelled): Family =>
    typeof series === 'number'
      ? { name, type, help, labelNames: [], samples: [[{}, series]] }
      : { name, type, help, ...series }
}

export const counter = familyOf('counter')
export const gauge = familyOf('gauge')
