import { availableParallelism, loadavg } from 'node:os'
import { setTimeout as delay } from 'node:timers/promises'

/** Far above any timeout of the cluster or its clients. */
const RECOVERY_TIMEOUT_MS = 120_000
/** The timeout grows with the threads that wait for each core, so that a busy machine fails no run. */
const MAX_STRETCH = 4
const POLL_INTERVAL_MS = 100

/** Waits until `findObstacle` names nothing, and fails with the last one that it named. */
export async function untilRecovered(findObstacle) {
  const startMs = performance.now()
  for (;;) {
    const obstacle = await findObstacle()
    if (!obstacle) return
    const waitedMs = performance.now() - startMs
    const stretch = Math.min(Math.max(loadavg()[0] / availableParallelism(), 1), MAX_STRETCH)
    if (waitedMs > RECOVERY_TIMEOUT_MS * stretch) {
      throw new Error(`No recovery within ${Math.round(waitedMs / 1000)} s: ${obstacle}`)
    }
    await delay(POLL_INTERVAL_MS)
  }
}
