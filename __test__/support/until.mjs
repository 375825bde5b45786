import { setTimeout } from 'node:timers/promises'

const DEADLINE_MS = 60_000
const POLL_INTERVAL_MS = 5

/** Resolves to the first truthy value of `condition`. */
export async function until(condition, pollIntervalMs = POLL_INTERVAL_MS) {
  const deadline = Date.now() + DEADLINE_MS
  for (;;) {
    const value = await condition()
    if (value) return value
    if (Date.now() > deadline) throw new Error(`This never became true: ${String(condition)}`)
    await setTimeout(pollIntervalMs)
  }
}
