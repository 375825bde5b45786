import { setImmediate } from 'node:timers/promises'

/** A few milliseconds' worth. */
const ITEMS_PER_TURN = 100

/** Runs `width` items at a time, and lets requests in between. */
export async function inParallel<Item>(
  items: readonly Item[],
  width: number,
  run: (item: Item) => Promise<void>,
): Promise<void> {
  const queue = items.values()
  let count = 0
  let pause: Promise<void> | undefined
  const work = async () => {
    for (const item of queue) {
      await run(item)
      // Items that need no I/O would else keep requests waiting until the last.
      if (++count % ITEMS_PER_TURN === 0) await (pause = setImmediate())
      else await pause
    }
  }
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, work))
}
