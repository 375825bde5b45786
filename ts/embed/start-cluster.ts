import { inspect } from 'node:util'
import { agreedLeader } from './agreement.js'
import type { Cluster } from './cluster.js'
import type * as Local from './local-cluster.js'
import { checkClusterOptions, type ClusterOptions } from './options.js'
import { withDataFolder } from './temporary-folder.js'

/** Starts brokers that replicate, each in a worker thread, and resolves when all are ready. */
export async function startCluster(options?: ClusterOptions): Promise<Cluster> {
  // Loaded here, so that the users of startBroker() do not wait for the tables of settings.
  const { LocalCluster }: typeof Local = require('./local-cluster.js')
  const [checked, cleanUp] = withDataFolder(checkClusterOptions(options))
  try {
    const cluster = new LocalCluster(checked, {
      logOutput: process.stderr,
      onFailure: ({ message }) => process.emitWarning(message, 'KlammWarning'),
    })
    await cluster.start()
    return handleOf(cluster, cleanUp)
  } catch (error) {
    await cleanUp()
    throw error
  }
}

function handleOf(cluster: Local.LocalCluster, cleanUp: () => Promise<void>): Cluster {
  const { members, bootstrapServers } = cluster
  let stopping: Promise<void> | undefined
  const stop = (): Promise<void> => (stopping ??= cluster.stop().finally(cleanUp))
  return {
    bootstrapServers,
    broker(id) {
      const member = members.find((candidate) => candidate.id === id)
      if (member !== undefined) return member.handle
      throw new RangeError(`The brokers have the ids 1 to ${members.length}, not ${inspect(id)}.`)
    },
    async leaderOf(topic, partition) {
      if (typeof topic === 'string' && Number.isInteger(partition)) {
        return agreedLeader(members, topic, partition)
      }
      throw new TypeError("leaderOf takes a topic's name and a partition's number.")
    },
    stop,
    [Symbol.asyncDispose]: stop,
  }
}
