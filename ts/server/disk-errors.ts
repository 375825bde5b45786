import { StartError } from '../config/start-error.js'
import type { Logger } from '../logging/logger.js'
import type { Clock } from '../time/clock.js'

/** A full disk fails every write; the log says so now and then. */
const LOG_INTERVAL_MS = 10_000

export function offlineError(cause: string): StartError {
  const cure = 'check the disk, then start again to recover the logs'
  return new StartError(`The data folder is offline (${cause}): ${cure}`)
}

/** For errors that the broker outlives. */
export function diskErrorLog(clock: Clock, logger: Logger): (cause: string) => void {
  let loggedMs = -Infinity
  return (cause) => {
    const nowMs = clock.monotonicMs()
    if (nowMs - loggedMs < LOG_INTERVAL_MS) return
    loggedMs = nowMs
    logger.error({ cause }, 'The disk refused a read or a write')
  }
}
