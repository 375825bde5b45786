import { once } from 'node:events'
import { setTimeout } from 'node:timers/promises'

/** Resolves `graceMs` after the signal is aborted, also if it already is. It holds no process. */
export async function aborted(signal: AbortSignal, graceMs = 0): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort')
  if (graceMs > 0) await setTimeout(graceMs, undefined, { ref: false })
}
