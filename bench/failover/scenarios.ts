import type { BrokerProcess } from '#scripts/broker-process.js'

import { CLUSTER_BROKERS, type Deployment } from '../deployment.js'
import { headline, lower, type Reading } from '../figures.js'
import type { Run } from '../run.js'
import { until } from '../until.js'
import { Prober } from './prober.js'
import { assertAllThere } from './read-back.js'

const PLAN = { partitions: 2 * CLUSTER_BROKERS, replicas: CLUSTER_BROKERS, isSpread: true }
/** After writes resume, in case they stall again. */
const AFTERMATH_SECONDS = 0.5
/** Beyond Kafka's `replica.lag.time.max.ms` and a half, the latest that it drops a follower. */
const OUTAGE_TIMEOUT_MS = 90_000

interface Cast {
  readonly controller: BrokerProcess
  /** One that is not the active controller. */
  readonly plain: BrokerProcess
  readonly brokers: readonly BrokerProcess[]
  /** Until all replicas are in sync and writes succeed. */
  readonly recover: () => Promise<void>
}

const SCENARIOS: Readonly<Record<string, (cast: Cast) => void | Promise<void>>> = {
  'kill -9 of a broker': ({ plain }) => plain.kill(),
  'kill -9 of the controller': ({ controller }) => controller.kill(),
  'frozen broker': ({ plain }) => plain.freeze(),
  'frozen controller': ({ controller }) => controller.freeze(),
  async 'rolling restart'({ brokers, recover }) {
    for (const broker of brokers) {
      await broker.stop()
      await broker.start()
      await recover()
    }
  },
}

export async function measureFailover(run: Run, deployments: readonly Deployment[]): Promise<void> {
  // Earlier loads leave hollow segments, which a restart would find damaged.
  for (const { topics } of deployments) await topics.deleteAll()
  for (const [name, fault] of Object.entries(SCENARIOS)) {
    await run.compare('failover', deployments, run.options.longRounds, (deployment) =>
      probe(run, deployment, name, fault).catch((cause: Error) => {
        throw new Error(`${deployment.contender.name}, ${name}: ${cause.message}`, { cause })
      }),
    )
  }
}

/** Each fault has a new topic, so that every broker leads some partitions again. */
async function probe(
  run: Run,
  { cluster, brokers, topics }: Deployment,
  name: string,
  fault: (cast: Cast) => void | Promise<void>,
): Promise<Reading[]> {
  if (cluster === undefined) throw new Error('Failover needs a cluster that the benchmark started')
  const topic = await topics.create('failover', PLAN)
  const prober = new Prober(topic, cluster.bootstrapServers)
  const untilWritten = () => {
    const now = performance.now()
    const waiting = { signal: run.signal, timeoutMs: OUTAGE_TIMEOUT_MS, intervalMs: 50 }
    return until('every partition took a write', () => prober.hasWrittenSince(now), waiting)
  }
  const recover = async () => {
    const ids = brokers.map(({ id }) => id)
    for (const broker of brokers) await broker.untilListed(ids)
    await topics.untilServed([topic])
    await untilWritten()
  }
  let longestWaitMs: number
  try {
    await recover()
    const controller = await cluster.controller()
    const plain = cluster.broker((controller.id % CLUSTER_BROKERS) + 1)
    const faultAt = performance.now()
    await fault({ controller, plain, brokers, recover })
    await untilWritten()
    await run.sleep(AFTERMATH_SECONDS)
    await untilWritten()
    longestWaitMs = prober.longestWaitMsSince(faultAt)

    // The prober goes on, so that what a returning broker acknowledges is checked too.
    for (const broker of brokers.filter(({ isUp }) => !isUp)) {
      if (broker.server.isRunning) broker.thaw()
      else await broker.start()
    }
    await cluster.controller()
    await recover()
  } finally {
    await prober.stop()
  }
  await assertAllThere(topics, topic, prober.writes)
  await topics.delete(topic)
  return [headline(lower(`${name}, longest wait, ms`, longestWaitMs))]
}
