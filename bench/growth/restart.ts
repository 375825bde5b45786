import { askCluster } from '#scripts/ask-cluster.js'

import type { Deployment } from '../deployment.js'
import type { Topic } from '../topics.js'
import { until } from '../until.js'

const WAITING = { timeoutMs: 300_000, intervalMs: 5 }

/** From the start of the new process until it serves every partition. */
export async function timeRestartMs(
  { first, topics }: Deployment,
  served: readonly Topic[],
  ending: 'stop' | 'kill',
): Promise<number> {
  await first[ending]()
  const launchedAt = await first.launch()
  const isListed = async () => {
    first.server.assertRunning()
    return (await askCluster(first.address))?.brokerIds.includes(first.id) === true
  }
  await until('the broker had restarted', isListed, WAITING)
  await topics.untilServed(served)
  return performance.now() - launchedAt
}
