import { setImmediate } from 'node:timers/promises'

/** This many series take about a millisecond to read and to format. */
const SLICE_LENGTH = 500

/** Gives the items in slices, between which requests get their turn. */
export async function* slicesOf<Item>(items: Iterable<Item>): AsyncGenerator<Item[]> {
  let slice: Item[] = []
  for (const item of items) {
    if (slice.push(item) < SLICE_LENGTH) continue
    yield slice
    slice = []
    await setImmediate()
  }
  if (slice.length > 0) yield slice
}
