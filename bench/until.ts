import { poll, type Polling } from '#scripts/poll.js'

export async function until(
  what: string,
  condition: () => boolean | Promise<boolean>,
  { signal, timeoutMs = 60_000, intervalMs = 10 }: Partial<Polling> = {},
): Promise<void> {
  if (await poll(condition, { signal, timeoutMs, intervalMs })) return
  throw new Error(`${timeoutMs} ms passed before ${what}`)
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now()
  await work()
  return performance.now() - startedAt
}
