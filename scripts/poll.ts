import { setTimeout as delay } from 'node:timers/promises'

export interface Polling {
  readonly timeoutMs: number
  readonly intervalMs?: number
  readonly signal?: AbortSignal
}

/** The first truthy value of `find`, or undefined once the time is up. */
export async function poll<Value>(
  find: () => Value | Promise<Value>,
  { timeoutMs, intervalMs = 50, signal }: Polling,
): Promise<Value | undefined> {
  const deadlineMs = performance.now() + timeoutMs
  for (;;) {
    const value = await find()
    if (value) return value
    if (performance.now() > deadlineMs) return undefined
    await delay(intervalMs, undefined, { signal })
  }
}
