import type { ClusterClient } from '../../client/cluster-client.js'
import { carryOut } from '../../client/cluster/carry-out.js'
import { readLayout, type Layout } from '../../client/cluster/layout.js'
import type { Move } from '../../client/cluster/moves.js'
import { partitionsIn } from '../../client/cluster/partitions.js'
import { planOf } from '../../client/cluster/plan.js'
import { byTopic, nameOf } from '../../client/topic-partition.js'
import { Placer } from '../../controller/placement.js'
import { withClient, type ClientFlags } from '../client-command.js'
import { counted, printResult, table } from '../output.js'
import { IF_MOVES_INTERRUPTED, showMoveProgress } from './move-progress.js'

export interface ReplicateFlags extends ClientFlags {
  readonly replicationFactor: number
  readonly topic?: readonly string[]
  readonly throttle?: number
}

/** Raises partitions to a number of replicas. */
export function replicate(
  flags: ReplicateFlags,
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  const work = async (client: ClusterClient) => report(flags, await raise(client, flags))
  return withClient(flags, stopSignal, work, { ifInterrupted: IF_MOVES_INTERRUPTED })
}

async function raise(client: ClusterClient, flags: ReplicateFlags): Promise<readonly Move[]> {
  const { replicationFactor, topic: topics, throttle: throttleBytesPerSecond } = flags
  const layout = await readLayout(client, topics)
  const named = layout.partitions.filter(({ topic }) => topics?.includes(topic) ?? true)
  const plan = planOf(layout, raised(layout, named, replicationFactor))
  await carryOut(client, plan, { throttleBytesPerSecond, onProgress: showMoveProgress() })

  const now = await partitionsIn(client, { topics })
  const short = now.find(({ replicas }) => replicas.length < replicationFactor)
  if (short === undefined) return plan.moves
  throw new Error(
    `${nameOf(short)} has only ${counted(short.replicas.length, 'replica')}: it was created or ` +
      'reassigned meanwhile. Run the command again.',
  )
}

function raised(layout: Layout, partitions: readonly Move[], factor: number): readonly Move[] {
  if (partitions.every(({ to }) => to.length >= factor)) return partitions
  const brokers = layout.brokers.filter(({ isUp }) => isUp)
  if (brokers.length < factor) {
    throw new Error(
      `A replication factor of ${factor} needs that many brokers, and the cluster has ` +
        `${brokers.length} running. Start more, or ask for fewer replicas.`,
    )
  }
  const placer = new Placer(
    brokers,
    layout.partitions.map(({ to }) => to),
  )
  return byTopic(partitions).flatMap(([, ofTopic]) => {
    const targets = placer.raise(
      ofTopic.map(({ to }) => to),
      factor,
    )
    return ofTopic.map((move, at) => ({ ...move, to: targets[at] ?? move.to }))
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
