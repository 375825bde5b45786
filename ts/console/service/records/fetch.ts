import { ISOLATION_LEVELS } from '../../../client/admin/list-offsets.js'
import { check, isDenial, isPassing } from '../../../client/errors.js'
import { quoted } from '../../../logging/printable.js'
import { ApiError } from '../../../protocol/errors.js'
import { FetchApi } from '../../../protocol/generated/apis.js'
import type { PartitionData } from '../../../protocol/generated/fetch.js'
import type { Source } from './ranges.js'

/** Like each partition's own limit, it gives way to a first batch that is larger. */
export const RESPONSE_BYTES = 4 * 1024 * 1024
/** Beyond the wait that was asked for, after which a leader is left for the next request. */
const PATIENCE_MS = 4000

export interface Wanted {
  readonly partition: number
  readonly fetchOffset: number
  readonly partitionMaxBytes: number
}

/** Null for a partition whose leader is gone. One whose leader is slow or throttles is left out. */
export type Answers = Map<number, PartitionData | null>

/** One Fetch at each leader. It joins no group and commits nothing. */
export async function fetchOnce(
  source: Source,
  wanted: readonly Wanted[],
  maxWaitMs: number,
): Promise<Answers> {
  const answers: Answers = new Map()
  const failure = `Cannot read ${quoted(source.leaders.name)}`
  const ask = async ([leaderId, partitions]: [number, Wanted[]]) => {
    const lateAtMs = performance.now() + maxWaitMs + PATIENCE_MS / 2
    try {
      const response = await fetchFrom(source, leaderId, partitions, maxWaitMs)
      check(response, failure, 'Read')
      for (const data of response.responses.flatMap((topic) => topic.partitions)) {
        if (data.errorCode && isDenial(new ApiError(data.errorCode, '')))
          check(data, failure, 'Read')
        answers.set(data.partitionIndex, data)
      }
    } catch (error) {
      if (!isPassing(error)) throw error
      // If it has hung, the metadata will soon say so.
      if (performance.now() >= lateAtMs) return
      for (const { partition } of partitions) answers.set(partition, null)
    }
  }
  await Promise.all(Array.from(source.leaders.byLeader(wanted), ask))
  return answers
}

async function fetchFrom(
  { leaders, isolation }: Source,
  leaderId: number,
  partitions: readonly Wanted[],
  maxWaitMs: number,
) {
  const request = {
    maxWaitMs,
    minBytes: 1,
    maxBytes: RESPONSE_BYTES,
    isolationLevel: ISOLATION_LEVELS[isolation],
    topics: [{ topic: leaders.name, topicId: leaders.topicId, partitions }],
  }
  const connection = await leaders.connection(leaderId, '')
  return connection.send(FetchApi, request, { timeoutMs: maxWaitMs + PATIENCE_MS })
}
