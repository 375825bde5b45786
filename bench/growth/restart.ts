import type { Deployment } from '../deployment.js'
import type { Topic } from '../topics.js'

/** From the start of the new process until it serves every partition. */
export async function timeRestartMs(
  { first, topics }: Deployment,
  served: readonly Topic[],
  ending: 'stop' | 'kill',
): Promise<number> {
  await first[ending]()
  const launchedAt = await first.launch()
  await first.untilListed([first.id])
  await topics.untilServed(served)
  return performance.now() - launchedAt
}
