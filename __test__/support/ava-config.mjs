import { availableParallelism } from 'node:os'

/** A file waits for sockets, timers and other processes for about half of its time. */
const FILES_PER_CORE = 2
/** Some files hold a Kafka, which takes a gigabyte. */
const MAX_FILES_AT_ONCE = 12

/**
 * The settings of a suite whose files run side by side. Those whose path has one of `slowest` start
 * first, in that order, so that no core idles while one of them ends the run alone.
 */
export function sideBySide({ slowest, ...settings }) {
  const rankOf = (path) => {
    const at = slowest.findIndex((name) => path.endsWith(`/${name}.test.mjs`))
    return at < 0 ? slowest.length : at
  }
  return {
    // The addon starts threads and tests signal their own process, so each file gets a process.
    workerThreads: false,
    concurrency: Math.min(FILES_PER_CORE * availableParallelism(), MAX_FILES_AT_ONCE),
    sortTestFiles: (a, b) => rankOf(a) - rankOf(b) || a.localeCompare(b),
    ...settings,
  }
}
