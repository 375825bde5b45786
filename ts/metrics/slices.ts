import { setImmediate } from 'node:timers/promises'

/** This many series take about a tenth of a millisecond to read and to format. */
const SLICE_LENGTH = 50

/** Gives the items in slices, after each of which requests get their turn. */
export async function* slicesOf<Item>(
  items: Iterable<Item>,
  length = SLICE_LENGTH,
): AsyncGenerator<Item[]> {
  let slice: Item[] = []
  for (const item of items) {
    if (slice.push(item) < length) continue
    yield slice
    slice = []
    await setImmediate()
  }
  if (slice.length === 0) return
  yield slice
  // Else the many short families of a scrape would hold the thread as one.
  await setImmediate()
}
