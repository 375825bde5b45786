import { inspect } from 'node:util'
import { INT_MAX } from '../config/value-types.js'
import { agreedLeader } from './agreement.js'
import { integer } from './checks.js'
import type { Cluster } from './cluster.js'
import { checkTopic } from './kit/arguments.js'
import { testKitOf } from './kit/kit.js'
import { moveLeader } from './kit/leaders.js'
import { Workspace } from './kit/workspace.js'
import type * as Local from './local-cluster.js'
import { checkClusterOptions, type ClusterOptions } from './options.js'

/** Starts brokers that replicate, each in a worker thread, and resolves when all are ready. */
export async function startCluster(options?: ClusterOptions): Promise<Cluster> {
  // Loaded here, so that the users of startBroker() do not wait for the tables of settings.
  const { LocalCluster }: typeof Local = require('./local-cluster.js')
  const host: Local.ClusterHost = {
    logOutput: process.stderr,
    onFailure: ({ message }) => process.emitWarning(message, 'KlammWarning'),
  }
  const checked = checkClusterOptions(options)
  const workspace = await Workspace.start(checked, (it) => new LocalCluster(it, host))
  const { members, bootstrapServers } = workspace.deployment
  const stop = () => workspace.stop()
  const partitionOf = (method: string, topic: unknown, partition: unknown) =>
    [
      checkTopic(`${method}: topic`, topic),
      integer(`${method}: partition`, partition, 0, INT_MAX),
    ] as const
  return {
    bootstrapServers,
    broker(id) {
      const member = members.find(({ handle }) => handle.id === id)
      if (member !== undefined) return member.handle
      throw new RangeError(`The brokers have the ids 1 to ${members.length}, not ${inspect(id)}.`)
    },
    leaderOf: async (topic, partition) =>
      agreedLeader(members, ...partitionOf('leaderOf', topic, partition)),
    async moveLeader(topic, partition, brokerId) {
      if (brokerId !== undefined) integer('moveLeader: brokerId', brokerId, 1, members.length)
      return moveLeader(members, ...partitionOf('moveLeader', topic, partition), brokerId)
    },
    ...testKitOf(workspace),
    stop,
    [Symbol.asyncDispose]: stop,
  }
}
