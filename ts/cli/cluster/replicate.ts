import type { ClusterClient } from '../../client/cluster-client.js'
import { Placer } from '../../controller/placement.js'
import type { MetadataResponse } from '../../protocol/generated/metadata.js'
import type { ClientFlags } from '../client-command.js'
import { counted, printResult, table } from '../output.js'
import { awaitMoves, byTopic, listMoves, nameOf, startMoves, type Move } from './moves.js'
import { clearThrottle, setThrottle } from './throttle.js'

export interface ReplicateFlags extends ClientFlags {
  readonly replicationFactor: number
  readonly topic?: readonly string[]
  readonly throttle?: number
}

/** Raises partitions to a number of replicas. All its state is in the cluster, so it can be rerun. */
export async function replicate(client: ClusterClient, flags: ReplicateFlags): Promise<void> {
  report(flags, await raise(client, flags))
}

async function raise(client: ClusterClient, flags: ReplicateFlags): Promise<Move[]> {
  const { replicationFactor, throttle } = flags
  const named = flags.topic && [...new Set(flags.topic)]
  const running = await listMoves(client)
  const metadata = await client.retrying(() => client.metadata(named))
  const topics = new Set(metadata.topics.map(({ name }) => name ?? ''))
  const planned = plan(metadata, running, replicationFactor)
  const resumed = running.filter(({ topic }) => topics.has(topic))
  const moves = [...new Map([...resumed, ...planned].map((move) => [nameOf(move), move])).values()]
  const isThrottled = throttle !== undefined && moves.length > 0
  const lists = isThrottled ? await setThrottle(client, moves, throttle) : []
  if (moves.length > 0) {
    await startMoves(client, planned)
    await awaitMoves(client, moves)
  }
  await clearThrottle(client, topics, lists)

  const [short] = plan(await client.retrying(() => client.metadata(named)), [], replicationFactor)
  if (short === undefined) return moves
  throw new Error(
    `${nameOf(short)} has only ${counted(short.from.length, 'replica')}: it was created, or its ` +
      'reassignment was changed, meanwhile. Run the command again.',
  )
}

/** A partition that is moving already is raised from where it will end. */
function plan(metadata: MetadataResponse, running: readonly Move[], factor: number): Move[] {
  const runningByName = new Map(running.map((move) => [nameOf(move), move]))
  const partitions = metadata.topics.flatMap(({ name, partitions: ofTopic }) =>
    ofTopic.map(({ partitionIndex: partition, replicaNodes }) => {
      const still = { topic: name ?? '', partition, from: replicaNodes, to: replicaNodes }
      return runningByName.get(nameOf(still)) ?? still
    }),
  )
  if (partitions.every(({ to }) => to.length >= factor)) return []
  const brokers = metadata.brokers.map(({ nodeId, rack }) => ({ id: nodeId, rack }))
  if (brokers.length < factor) {
    throw new Error(
      `A replication factor of ${factor} needs that many brokers, and the cluster has ` +
        `${brokers.length} running. Start more, or ask for fewer replicas.`,
    )
  }
  const placer = new Placer(
    brokers,
    partitions.map(({ to }) => to),
  )
  return byTopic(partitions).flatMap(([, ofTopic]) => {
    const targets = placer.raise(
      ofTopic.map(({ to }) => to),
      factor,
    )
    return ofTopic.flatMap((move, at) => {
      return move.to.length < factor ? [{ ...move, to: targets[at] ?? move.to }] : []
    })
  })
}

function report(flags: ReplicateFlags, moves: readonly Move[]): void {
  const { replicationFactor } = flags
  const partitions = moves.map(({ topic, partition, to }) => ({ topic, partition, replicas: to }))
  const rows = byTopic(moves).map(([topic, some]) => [topic, some.length])
  const which = flags.topic === undefined ? '' : ' of these topics'
  printResult(flags, { replicationFactor, partitions }, [
    ...(rows.length > 0 ? table(['TOPIC', 'PARTITIONS RAISED'], rows) : []),
    `Every partition${which} has at least ${counted(replicationFactor, 'replica')}.`,
  ])
}
