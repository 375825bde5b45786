import { lower } from '../figures.js'
import { SMALL, type TrafficLoad } from '../loads.js'
import type { Run } from '../run.js'
import { compareTraffic } from '../traffic.js'
import { residentMib } from '../usage.js'

/** Every round dials anew, and a full backlog would cost a second each time that it overflowed. */
const LAYOUT = { settings: () => ({ 'socket.listen.backlog.size': '4096' }) }

export function measureConnections(run: Run, name: string, connections: number): Promise<void> {
  const load: TrafficLoad = {
    ...SMALL,
    name,
    metrics: [...SMALL.metrics, 'p99'],
    shape: { ...SMALL.shape, connections, inFlight: 1 },
  }
  run.noteSettings(name, LAYOUT)
  return run.withAll(LAYOUT, async (deployments) => {
    await compareTraffic(run, load, deployments)
    await run.compare(name, deployments, 1, async ({ first }) => [
      lower('MiB resident at peak', residentMib(first.pid, 'VmHWM')),
    ])
  })
}
