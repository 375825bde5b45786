// Each fault ends with the cluster whole again. `run` is what `startUnderTraffic` gives.

import { randomUUID } from 'node:crypto'
import { rmSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'

import { ElectLeadersApi } from '#dist/protocol/generated/apis.js'

import { ask } from '../../support/ask.mjs'
import { until } from '../../support/until.mjs'
import { tryCreateTopic, untilInSync, upBrokers } from './rig.mjs'

const DEFAULT_SESSION_TIMEOUT_MS = 6000
const RETRY_INTERVAL_MS = 200

export async function untilWhole({ cluster, traffic }) {
  await cluster.controller()
  await untilInSync(cluster)
  await traffic.untilFlowing()
}

/** Gives a broker that has returned its partitions back, so that the next fault finds it leading. */
async function untilBalanced(run) {
  await untilWhole(run)
  const { address } = await run.cluster.controller()
  await ask(address, ElectLeadersApi, 2, { topicPartitions: null, timeoutMs: 60_000 })
  await run.traffic.untilFlowing()
}

/** The others must take over, the controller's role too, before the broker returns. */
const outage = (begin, end) => async (run, broker) => {
  await begin(broker)
  await untilWhole(run)
  await end(broker)
  await untilBalanced(run)
}

const start = (broker) => broker.start()

export const kill = outage((broker) => broker.kill(), start)

export const restart = outage((broker) => broker.stop(), start)

export const freeze = outage(
  (broker) => broker.freeze(),
  (broker) => broker.thaw(),
)

/** As under a supervisor: the broker is back before ZooKeeper has missed it. */
export async function killAndRestartAtOnce(run, broker) {
  await broker.kill()
  await broker.start()
  await untilBalanced(run)
}

export async function killAndWipe(broker) {
  await broker.kill()
  rmSync(broker.dataDir, { recursive: true })
}

export async function replaceDisk(run, broker) {
  await killAndWipe(broker)
  await broker.start()
  await untilBalanced(run)
}

/** Writes, reads and commits must go on while ZooKeeper is down for this many session timeouts. */
export async function restartZooKeeper(run, sessionTimeouts = 0) {
  const { cluster, traffic } = run
  const [server] = cluster.zookeeper.servers
  const { config } = cluster.broker(1)
  await server.kill()
  for (let waited = 0; waited < sessionTimeouts; waited++) {
    await delay(config['zookeeper.session.timeout.ms'] ?? DEFAULT_SESSION_TIMEOUT_MS)
    await traffic.untilFlowing()
  }
  await server.start()
  await untilDeciding(run)
}

/** Brokers may name a controller that cannot write, so only a decision proves that there is one. */
export async function untilDeciding(run) {
  const attempt = () => tryCreateTopic(upBrokers(run.cluster), `probe-${randomUUID()}`, 1)
  await until(async () => (await attempt()) === 'NONE', RETRY_INTERVAL_MS)
  await untilWhole(run)
}
