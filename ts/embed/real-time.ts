/// <reference lib="es2024.sharedmemory" />

/**
 * Resolves to true after `ms`, or to false once `unless` has settled. The host's fake timers would
 * hold a setTimeout back for ever, or fire it at once; none fakes this wait.
 */
export async function elapses(ms: number, unless?: Promise<unknown>): Promise<boolean> {
  const cell = new Int32Array(new SharedArrayBuffer(4))
  const wake = () => Atomics.notify(cell, 0)
  void unless?.then(wake, wake)
  return (await Atomics.waitAsync(cell, 0, 0, ms).value) === 'timed-out'
}
