import { ErrorCode } from '../../protocol/errors.js'
import { ElectLeadersApi } from '../../protocol/generated/apis.js'
import type { ClusterClient } from '../cluster-client.js'
import { check, isPassing, unlessDenied } from '../errors.js'
import { nameOf } from '../topic-partition.js'
import { knownBrokers } from './brokers.js'
import { logDirsOf, PROBE_TIMEOUT_MS } from './log-dirs.js'
import { movesKnownTo, type Move } from './moves.js'
import { partitionsOf, type PartitionState } from './partitions.js'
import { topicValues } from './topic-values.js'

export interface Health {
  /** Unavailable: some partition cannot be read, or written with acks=all. */
  readonly status: 'healthy' | 'degraded' | 'unavailable'
  readonly brokers: number
  readonly partitions: number
  readonly hasController: boolean
  readonly downBrokers: readonly number[]
  readonly unreachableBrokers: readonly { id: number; error: string }[]
  readonly failedFolders: readonly { id: number; folder: string }[]
  /** A partition is in the first of these three lists that fits it. */
  readonly offlinePartitions: readonly PartitionState[]
  readonly underMinIsrPartitions: readonly PartitionState[]
  readonly underReplicatedPartitions: readonly PartitionState[]
}

/** Waits for no failover: it tells how things are now. */
export async function checkHealth(client: ClusterClient): Promise<Health> {
  const metadata = await client.uncheckedMetadata()
  const partitions = partitionsOf(metadata)
  const brokers = await knownBrokers(client, metadata)
  const up = brokers.filter(({ isUp }) => isUp)
  const [moves, probes] = await Promise.all([
    movesIfControlled(client),
    Promise.all(up.map(async ({ id }) => ({ id, dirs: await logDirsOf(client, id, []) }))),
  ])
  const faults = {
    downBrokers: brokers.filter(({ isUp }) => !isUp).map(({ id }) => id),
    unreachableBrokers: probes.flatMap(({ id, dirs }) => {
      return dirs instanceof Error ? [{ id, error: dirs.message }] : []
    }),
    failedFolders: probes.flatMap(({ id, dirs }) => {
      return dirs instanceof Error ? [] : dirs.failedFolders.map((folder) => ({ id, folder }))
    }),
    ...(await faultyPartitions(client, partitions, moves ?? [])),
  }
  const hasController = moves !== undefined
  const isUnavailable =
    faults.offlinePartitions.length + faults.underMinIsrPartitions.length > 0 ||
    faults.unreachableBrokers.some(({ id }) => partitions.some(({ leader }) => leader === id))
  const isDegraded = !hasController || Object.values(faults).some((list) => list.length > 0)
  return {
    status: isUnavailable ? 'unavailable' : isDegraded ? 'degraded' : 'healthy',
    brokers: brokers.length,
    partitions: partitions.length,
    hasController,
    ...faults,
  }
}

/**
 * Metadata names a controller even where there is none. An election among no partitions changes
 * nothing, and only a controller that has its store answers it.
 */
async function movesIfControlled(client: ClusterClient): Promise<Move[] | undefined> {
  try {
    return await client.askAny(async (any) => {
      const timeoutMs = PROBE_TIMEOUT_MS
      const answer = await any.send(
        ElectLeadersApi,
        { topicPartitions: [], timeoutMs },
        { timeoutMs },
      )
      if (answer.errorCode !== ErrorCode.CLUSTER_AUTHORIZATION_FAILED)
        check(answer, 'No controller')
      return (await unlessDenied(movesKnownTo(any, timeoutMs))) ?? []
    })
  } catch (error) {
    if (isPassing(error)) return undefined
    throw error
  }
}

async function faultyPartitions(
  client: ClusterClient,
  partitions: readonly PartitionState[],
  moves: readonly Move[],
) {
  // As in Kafka's metrics, a replica that a reassignment is still filling is not missed.
  const before = new Map(moves.map((move) => [nameOf(move), move.from.length]))
  const factorOf = (state: PartitionState) => before.get(nameOf(state)) ?? state.replicas.length
  const short = partitions.filter((one) => one.leader !== null && one.isr.length < factorOf(one))
  const topics = [...new Set(short.map(({ topic }) => topic))]
  const values = await topicValues(client, topics, ['min.insync.replicas'])
  const minIsr = new Map(values.map(({ topic, value }) => [topic, Number(value)]))
  const isUnderMin = ({ topic, isr }: PartitionState) => isr.length < (minIsr.get(topic) ?? 1)
  return {
    offlinePartitions: partitions.filter(({ leader }) => leader === null),
    underMinIsrPartitions: short.filter(isUnderMin),
    underReplicatedPartitions: short.filter((one) => !isUnderMin(one)),
  }
}
