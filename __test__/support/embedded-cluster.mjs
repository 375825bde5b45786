import { startBroker, startCluster } from '#dist/index.js'

/** `startBroker` until the test ends. */
export async function startEmbeddedBroker(t, options) {
  const broker = await startBroker(options)
  t.teardown(() => broker.stop())
  return broker
}

/** `startCluster` until the test ends. */
export async function startEmbeddedCluster(t, options) {
  const cluster = await startCluster(options)
  t.teardown(() => cluster.stop())
  return cluster
}

export async function addressOfLeader(cluster, topic, partition = 0) {
  return cluster.bootstrapServers[(await cluster.leaderOf(topic, partition)) - 1]
}
