// Each fault ends with the cluster whole again. `run` is what `startUnderTraffic` gives.

import { randomUUID } from 'node:crypto'
import { rmSync } from 'node:fs'

import { ElectLeadersApi } from '#dist/protocol/generated/apis.js'

import { untilRecovered } from '../../chaos/patience.mjs'
import { ask } from '../../support/ask.mjs'
import { tryCreateTopic, untilInSync, upBrokers } from './rig.mjs'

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
export async function restart(run, broker) {
  await broker.stop()
  await untilWhole(run)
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

/** Brokers may name a controller that cannot write, so only a decision proves that there is one. */
export async function untilDeciding(run) {
  await untilRecovered(async () => {
    const error = await tryCreateTopic(upBrokers(run.cluster), `probe-${randomUUID()}`, 1)
    return error !== 'NONE' && `CreateTopics gets ${error}`
  })
  await untilWhole(run)
}
