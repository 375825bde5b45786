// What must hold after any fault.

import { alarmsIn, differenceAmong } from '../../chaos/checker/brokers.mjs'
import { checkHistory, describeAnomaly } from '../../chaos/checker/check.mjs'
import { untilRecovered } from '../../chaos/patience.mjs'
import { partitionsOn, untilInSync, upBrokers } from './rig.mjs'

export async function checkNothingLost(t, run) {
  await finish(run)
  const { forbidden } = checkHistory(run.traffic.history.events, { isFinished: true })
  t.deepEqual([...forbidden.map(describeAnomaly), ...alarmsOf(run.cluster)], [])
}

/** Ends the traffic with its final read, and waits until all replicas hold the same bytes. */
export async function finish({ cluster, traffic }) {
  await traffic.untilFlowing()
  await traffic.finish()
  await untilInSync(cluster)
  const brokers = upBrokers(cluster)
  for (const { topic, partitionIndex, replicaNodes } of await partitionsOn(brokers[0])) {
    const dataDirs = brokers.filter(({ id }) => replicaNodes.includes(id)).map((b) => b.dataDir)
    // A commit that nobody waited for may still be on its way to a follower.
    await untilRecovered(() => differenceAmong(dataDirs, `${topic}-${partitionIndex}`))
  }
}

/** The first of each broker. */
export function alarmsOf(cluster) {
  return cluster.brokers.flatMap(({ id, output }) =>
    alarmsIn(output)
      .slice(0, 1)
      .map((line) => `Broker ${id} logged: ${line}`),
  )
}
