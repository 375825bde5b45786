// Where partitions start and end, and where a time falls in them.
import {
  CONSUMER_REPLICA_ID,
  EARLIEST,
  LATEST,
  READ_COMMITTED,
  READ_UNCOMMITTED,
} from '../../protocol/field-values.js'
import { ListOffsetsApi } from '../../protocol/generated/apis.js'
import { BROKER_TIMEOUT_MS, type ClusterClient } from '../cluster-client.js'
import { checkLeader } from '../errors.js'
import { byTopic, nameOf, type TopicPartition } from '../topic-partition.js'

export { EARLIEST, LATEST }

/** The answer for a time after the last record. */
export const NO_OFFSET = -1

export const ISOLATION_LEVELS = {
  read_uncommitted: READ_UNCOMMITTED,
  read_committed: READ_COMMITTED,
} as const
export type Isolation = keyof typeof ISOLATION_LEVELS

/** Asks each leader, and gives the offsets by `nameOf`. Partitions without a leader are left out. */
export function listOffsets(
  client: ClusterClient,
  partitions: readonly TopicPartition[],
  timestamp: number,
  isolation: Isolation = 'read_uncommitted',
): Promise<Map<string, number>> {
  return client.retrying(async () => {
    const ledBy = await byLeader(client, partitions)
    const answers = ledBy.map(([id, led]) => askLeader(client, id, led, timestamp, isolation))
    return new Map((await Promise.all(answers)).flat())
  })
}

/** By fresh metadata. Partitions without a leader are left out. */
export async function byLeader(
  client: ClusterClient,
  partitions: readonly TopicPartition[],
): Promise<[leaderId: number, led: TopicPartition[]][]> {
  const wanted = new Set(partitions.map(nameOf))
  const { brokers, topics } = await client.uncheckedMetadata(
    byTopic(partitions).map(([name]) => name),
  )
  const ledBy = new Map<number, TopicPartition[]>(brokers.map(({ nodeId }) => [nodeId, []]))
  for (const { name, partitions: ofTopic } of topics) {
    for (const { partitionIndex, leaderId } of ofTopic) {
      const one = { topic: name ?? '', partition: partitionIndex }
      if (wanted.has(nameOf(one))) ledBy.get(leaderId)?.push(one)
    }
  }
  return [...ledBy].filter(([, led]) => led.length > 0)
}

async function askLeader(
  client: ClusterClient,
  brokerId: number,
  led: readonly TopicPartition[],
  timestamp: number,
  isolation: Isolation,
): Promise<[name: string, offset: number][]> {
  const topics = byTopic(led).map(([name, some]) => ({
    name,
    partitions: some.map(({ partition }) => ({ partitionIndex: partition, timestamp })),
  }))
  const request = {
    replicaId: CONSUMER_REPLICA_ID,
    isolationLevel: ISOLATION_LEVELS[isolation],
    topics,
    timeoutMs: BROKER_TIMEOUT_MS,
  }
  const response = await (await client.broker(brokerId)).send(ListOffsetsApi, request)
  return response.topics.flatMap(({ name: topic, partitions }) =>
    partitions.map((answer): [string, number] => {
      const name = nameOf({ topic, partition: answer.partitionIndex })
      checkLeader(answer, `Cannot read the offsets of ${name}`)
      return [name, answer.offset]
    }),
  )
}

export interface OffsetRange {
  /** Null, like `endOffset`, while the partition has no leader. */
  readonly startOffset: number | null
  /** The high watermark: the offset after the last record that a consumer may read. */
  readonly endOffset: number | null
}

export async function withOffsetRanges<Partition extends TopicPartition>(
  client: ClusterClient,
  partitions: readonly Partition[],
): Promise<(Partition & OffsetRange)[]> {
  // In this order, a start is never beyond its end.
  const starts = await listOffsets(client, partitions, EARLIEST)
  const ends = await listOffsets(client, partitions, LATEST)
  return partitions.map((partition) => ({
    ...partition,
    startOffset: starts.get(nameOf(partition)) ?? null,
    endOffset: ends.get(nameOf(partition)) ?? null,
  }))
}
