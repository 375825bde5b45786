import { setTimeout as delay } from 'node:timers/promises'

interface Waiting {
  readonly signal?: AbortSignal
  readonly timeoutMs?: number
  readonly intervalMs?: number
}

export async function until(
  what: string,
  condition: () => boolean | Promise<boolean>,
  { signal, timeoutMs = 60_000, intervalMs = 10 }: Waiting = {},
): Promise<void> {
  const deadline = AbortSignal.timeout(timeoutMs)
  while (!(await condition())) {
    if (deadline.aborted) throw new Error(`${timeoutMs} ms passed before ${what}`)
    await delay(intervalMs, undefined, { signal })
  }
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now()
  await work()
  return performance.now() - startedAt
}
