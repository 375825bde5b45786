// Finding the broker that has a role, and starting brokers again.

import { FindCoordinatorApi } from '#dist/protocol/generated/apis.js'

import { partitionsOn, untilInSync, upBrokers } from '../../interop/cluster/rig.mjs'
import { ask } from '../../support/ask.mjs'
import { until } from '../../support/until.mjs'

export const GROUP = 0
export const TRANSACTION = 1

export function coordinatorOf(cluster, keyType, key) {
  return until(async () => {
    const [{ address }] = upBrokers(cluster)
    const { errorCode, nodeId } = await ask(address, FindCoordinatorApi, 3, { keyType, key })
    return errorCode === 0 && cluster.broker(nodeId)
  })
}

export async function leaderOf(cluster, topic, index) {
  const partitions = await partitionsOn(upBrokers(cluster)[0])
  const { leaderId } = partitions.find((p) => p.topic === topic && p.partitionIndex === index)
  return cluster.broker(leaderId)
}

/** Starts every broker that is down, and waits until all replicas are in sync. */
export async function mend(cluster) {
  await Promise.all(cluster.brokers.filter(({ isUp }) => !isUp).map((broker) => broker.start()))
  await untilInSync(cluster)
}
