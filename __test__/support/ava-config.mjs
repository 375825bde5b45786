import { availableParallelism } from 'node:os'

/** Some files hold a Kafka, which takes a gigabyte. */
const MAX_FILES_AT_ONCE = 12

/**
 * The settings of a suite whose files run side by side. A file waits for sockets, timers and other
 * processes for about half of its time, so `filesPerCore` is above 1. Those named in `slowest` start
 * first, in that order, so that no core idles while one of them ends the run alone.
 */
export function sideBySide({ filesPerCore, slowest, ...settings }) {
  const rankOf = (path) => {
    const at = slowest.findIndex((name) => path.endsWith(`/${name}.test.mjs`))
    return at < 0 ? slowest.length : at
  }
  return {
    // The addon starts threads and tests signal their own process, so each file gets a process.
    workerThreads: false,
    concurrency: Math.min(Math.floor(filesPerCore * availableParallelism()), MAX_FILES_AT_ONCE),
    sortTestFiles: (a, b) => rankOf(a) - rankOf(b) || a.localeCompare(b),
    ...settings,
  }
}
