// Lets a cluster's brokers stop at one moment. Else the last would take the first for crashed.

/** A thread that is stuck or has died must not hold up the others. */
const WAIT_MS_MAX = 1000

/** Shared memory that counts the threads yet to arrive. */
export type Barrier = Int32Array

export function barrierFor(threads: number): Barrier {
  return new Int32Array(new SharedArrayBuffer(4)).fill(threads)
}

/** Blocks this thread until the others have arrived too. */
export function meetAt(barrier: Barrier): void {
  Atomics.sub(barrier, 0, 1)
  for (let left = Atomics.load(barrier, 0); left > 0; left = Atomics.load(barrier, 0)) {
    if (Atomics.wait(barrier, 0, left, WAIT_MS_MAX) === 'timed-out') return
  }
  Atomics.notify(barrier, 0)
}
