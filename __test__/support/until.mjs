import { setTimeout } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'

const DEADLINE_MS = 60_000
const POLL_INTERVAL_MS = 5

/** Resolves to the first truthy value of `condition`. */
export async function until(condition, pollIntervalMs = POLL_INTERVAL_MS) {
  const value = await readUntil(condition, Boolean, pollIntervalMs)
  if (!value) throw new Error(`This never became true: ${String(condition)}`)
  return value
}

/** Asserts that `read` comes to give `expected`. A failure shows what it gave last. */
export async function untilEqual(t, read, expected) {
  const isExpected = (value) => isDeepStrictEqual(value, expected)
  t.deepEqual(await readUntil(read, isExpected, POLL_INTERVAL_MS), expected)
}

/** Gives the last value, also when the time is up. */
async function readUntil(read, isDone, pollIntervalMs) {
  const deadline = Date.now() + DEADLINE_MS
  for (;;) {
    const value = await read()
    if (isDone(value) || Date.now() > deadline) return value
    await setTimeout(pollIntervalMs)
  }
}
