import { setTimeout as delay } from 'node:timers/promises'

/** Far above any timeout of the cluster or its clients, so that a busy machine fails no run. */
const RECOVERY_TIMEOUT_MS = 120_000
const POLL_INTERVAL_MS = 100

/** Waits until `findObstacle` names nothing, and fails with the last one that it named. */
export async function untilRecovered(findObstacle) {
  const deadlineMs = performance.now() + RECOVERY_TIMEOUT_MS
  for (;;) {
    const obstacle = await findObstacle()
    if (!obstacle) return
    if (performance.now() > deadlineMs) {
      throw new Error(`No recovery within ${RECOVERY_TIMEOUT_MS / 1000} s: ${obstacle}`)
    }
    await delay(POLL_INTERVAL_MS)
  }
}
