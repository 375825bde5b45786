import { ErrorCode } from '../../protocol/errors.js'
import { DescribeLogDirsApi } from '../../protocol/generated/apis.js'
import type { DescribeLogDirsResult } from '../../protocol/generated/describe-log-dirs.js'
import type { ClusterClient } from '../cluster-client.js'
import { ConnectionError, UnreachableError } from '../errors.js'
import { byTopic, nameOf, type TopicPartition } from '../topic-partition.js'

/** A broker that takes longer over a small question is reported as silent. */
export const PROBE_TIMEOUT_MS = 5000
/** More than this would come near a broker's limit on a request's elements. */
const NAMED_PARTITIONS_MAX = 10_000

export interface LogDirs {
  /** False for a user without the right to ask, to whom the rest looks empty. */
  readonly isTold: boolean
  /** By the name of the partition. */
  readonly sizesBytes: ReadonlyMap<string, number>
  /** Null if the broker does not tell. */
  readonly usableBytes: number | null
  readonly failedFolders: readonly string[]
}

/** What one broker holds of these partitions, or of all. Gives the error if it does not answer. */
export async function logDirsOf(
  client: ClusterClient,
  brokerId: number,
  partitions?: readonly TopicPartition[],
): Promise<LogDirs | Error> {
  const topics =
    partitions === undefined || partitions.length > NAMED_PARTITIONS_MAX
      ? null
      : byTopic(partitions).map(([topic, some]) => {
          return { topic, partitions: some.map(({ partition }) => partition) }
        })
  try {
    // A timeout ends the connection, so no other request shares it.
    const connection = await client.broker(brokerId, 'log dirs')
    const options = { timeoutMs: PROBE_TIMEOUT_MS }
    const { errorCode, results } = await connection.send(DescribeLogDirsApi, { topics }, options)
    return { ...summarize(results), isTold: errorCode === ErrorCode.NONE }
  } catch (error) {
    if (error instanceof ConnectionError || error instanceof UnreachableError) return error
    throw error
  }
}

function summarize(folders: readonly DescribeLogDirsResult[]): Omit<LogDirs, 'isTold'> {
  const sizesBytes = new Map<string, number>()
  for (const { name: topic, partitions } of folders.flatMap((folder) => folder.topics)) {
    for (const { partitionIndex: partition, partitionSize, isFutureKey } of partitions) {
      if (!isFutureKey) sizesBytes.set(nameOf({ topic, partition }), partitionSize)
    }
  }
  const usable = folders.map(({ usableBytes }) => usableBytes).filter((bytes) => bytes >= 0)
  const failed = folders.filter(({ errorCode }) => errorCode !== ErrorCode.NONE)
  return {
    sizesBytes,
    usableBytes: usable.length === 0 ? null : usable.reduce((sum, bytes) => sum + bytes),
    failedFolders: failed.map(({ logDir }) => logDir),
  }
}
