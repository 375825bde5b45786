/** Waits that long, and then until the tab is in view, so that a forgotten one costs nothing. */
export async function rest(ms: number, signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, ms))
  while (document.hidden && !signal.aborted) {
    await new Promise((resolve) => {
      document.addEventListener('visibilitychange', resolve, { once: true, signal })
    })
  }
}

/** For `useEffect`: runs `task`, and gives the function that tells it to end. */
export function runUntilCleanUp(task: (signal: AbortSignal) => Promise<void>): () => void {
  const controller = new AbortController()
  void task(controller.signal)
  return () => controller.abort()
}
