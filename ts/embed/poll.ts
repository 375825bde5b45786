import { MessageChannel } from 'node:worker_threads'
import { elapses } from './real-time.js'

const INTERVAL_MS = 5
/** For the kit's own waits: far beyond a failover, even one that waits for a session to time out. */
export const DEADLINE_MS = 30_000

/** What a look found in place of what it waits for. */
export class NotYet {
  /** Sentences, such as "The group is Empty.". */
  constructor(readonly seen: string) {}
}

export class WaitTimeoutError extends Error {
  override readonly name = 'WaitTimeoutError'
}

/** Looks until it finds. `problem` says what did not happen, such as "No leader was elected". */
export async function poll<Value>(
  problem: string,
  timeoutMs: number,
  look: () => Promise<Value | NotYet>,
): Promise<Value> {
  const overdue = new AbortController()
  let seen = 'No broker has answered.'
  const found = (async () => {
    for (;;) {
      const value = await look()
      if (!(value instanceof NotYet)) return value
      seen = value.seen
      await elapses(INTERVAL_MS)
      overdue.signal.throwIfAborted()
    }
  })()
  // Else a process whose last broker ends between two looks would exit with the wait unsettled.
  const { port1: keepsAlive } = new MessageChannel()
  keepsAlive.ref()
  const isLate = await elapses(timeoutMs, found).finally(() => keepsAlive.close())
  if (!isLate) return found
  overdue.abort()
  throw new WaitTimeoutError(`${problem} within ${timeoutMs} ms. ${seen}`)
}
