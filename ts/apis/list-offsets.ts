import { AclOperation } from '../protocol/acl.js'
import { ErrorCode } from '../protocol/errors.js'
import {
  CONSUMER_REPLICA_ID,
  EARLIEST,
  LATEST,
  READ_COMMITTED,
  READ_UNCOMMITTED,
} from '../protocol/field-values.js'
import { ListOffsetsApi } from '../protocol/generated/apis.js'
import type {
  ListOffsetsPartition,
  ListOffsetsPartitionResponse,
  ListOffsetsRequest,
  ListOffsetsResponse,
} from '../protocol/generated/list-offsets.js'
import { NO_LEADER_EPOCH, type Partition } from '../replication/partition.js'
import { itemByItem } from './access/checks.js'
import type { ApiHandler } from './handler.js'
import { answerInTurn } from './in-turn.js'

const FIRST_VERSION_WITH_OFFSET_NOT_AVAILABLE = 5

const MAX_TIMESTAMP = -3
const EARLIEST_LOCAL = -4
const LATEST_TIERED = -5
const EARLIEST_PENDING_UPLOAD = -6

/** The negative timestamps that have a meaning, and the version from which each has it. */
const FIRST_VERSION = new Map([
  [LATEST, 1],
  [EARLIEST, 1],
  [MAX_TIMESTAMP, 7],
  [EARLIEST_LOCAL, 8],
  [LATEST_TIERED, 9],
  [EARLIEST_PENDING_UPLOAD, 11],
])

const REPEATED = 'repeated'

type Query = ListOffsetsPartition | typeof REPEATED
type Answer = Omit<ListOffsetsPartitionResponse, 'partitionIndex'>

const NOTHING: Answer = {
  errorCode: ErrorCode.NONE,
  timestamp: -1,
  offset: -1,
  leaderEpoch: NO_LEADER_EPOCH,
}

export const listOffsetsHandler: ApiHandler<ListOffsetsRequest, ListOffsetsResponse> = {
  api: ListOffsetsApi,
  access: itemByItem(
    'topics',
    'topics',
    ({ name, partitions }, caller) => {
      if (caller.mayOnTopic(AclOperation.DESCRIBE, name)) return undefined
      const refusal = failure(ErrorCode.TOPIC_AUTHORIZATION_FAILED)
      return {
        name,
        partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, ...refusal })),
      }
    },
    'last',
  ),

  async handle(request, exchange, { replicas }) {
    const { isolationLevel } = request
    if (isolationLevel !== READ_UNCOMMITTED && isolationLevel !== READ_COMMITTED) {
      return exchange.close(`its ListOffsets has the unknown isolation level ${isolationLevel}`)
    }
    const notYet = failure(
      exchange.version >= FIRST_VERSION_WITH_OFFSET_NOT_AVAILABLE
        ? ErrorCode.OFFSET_NOT_AVAILABLE
        : ErrorCode.LEADER_NOT_AVAILABLE,
    )
    const answer = (topic: string, query: Query): Answer | Promise<Answer> => {
      if (query === REPEATED) return failure(ErrorCode.INVALID_REQUEST)
      const { partitionIndex, currentLeaderEpoch, timestamp } = query

      if (timestamp < 0 && exchange.version < (FIRST_VERSION.get(timestamp) ?? Infinity)) {
        return failure(ErrorCode.UNSUPPORTED_VERSION)
      }
      const partition = replicas.leader(topic, partitionIndex, currentLeaderEpoch)
      if (typeof partition === 'number') return failure(partition)
      if (request.replicaId !== CONSUMER_REPLICA_ID) {
        return lookUp(partition, timestamp, partition.logEndOffset)
      }
      const endOffset = partition.visibleOffset(isolationLevel === READ_COMMITTED)
      // An answer near the end could be lower than one that the last leader gave (KIP-207).
      return lookUp(
        partition,
        timestamp,
        endOffset,
        partition.isHighWatermarkStale ? notYet : undefined,
      )
    }

    const topics = await answerInTurn(queriesByTopic(request), async ([name, queries]) => ({
      name,
      partitions: await answerInTurn(queries, async ([partitionIndex, query]) => ({
        partitionIndex,
        ...(await answer(name, query)),
      })),
    }))
    exchange.respond({ throttleTimeMs: 0, topics })
  },
}

function lookUp(
  partition: Partition,
  timestamp: number,
  endOffset: number,
  whileStale?: Answer,
): Answer | Promise<Answer> {
  switch (timestamp) {
    case LATEST:
      return whileStale ?? { ...NOTHING, offset: endOffset, leaderEpoch: partition.leaderEpoch }
    case EARLIEST:
    case EARLIEST_LOCAL: {
      const offset = partition.logStartOffset
      return {
        ...NOTHING,
        offset,
        leaderEpoch: partition.log.epochOfOffset(offset) ?? NO_LEADER_EPOCH,
      }
    }
    // There is no tiered storage.
    case LATEST_TIERED:
    case EARLIEST_PENDING_UPLOAD:
      return NOTHING
    default:
      return search(
        partition,
        timestamp === MAX_TIMESTAMP ? undefined : timestamp,
        endOffset,
        whileStale,
      )
  }
}

function search(
  partition: Partition,
  timeMs: number | undefined,
  endOffset: number,
  pastTheEnd = NOTHING,
): Promise<Answer> {
  return new Promise((resolve) => {
    partition.log.findOffset(timeMs, (found) => {
      const { errorCode, foundOffset: offset, foundTimestampMs, foundLeaderEpoch } = found
      if (errorCode !== ErrorCode.NONE) {
        resolve(failure(errorCode))
        partition.checkForDamage()
      } else if (offset < 0 || offset >= endOffset) {
        resolve(pastTheEnd)
      } else {
        resolve({ errorCode, offset, timestamp: foundTimestampMs, leaderEpoch: foundLeaderEpoch })
      }
    })
  })
}

function failure(errorCode: number): Answer {
  return { ...NOTHING, errorCode }
}

/** A partition gets one answer, however often the request names it. */
function queriesByTopic({ topics }: ListOffsetsRequest): Map<string, Map<number, Query>> {
  const byTopic = new Map<string, Map<number, Query>>()
  for (const { name, partitions } of topics) {
    for (const query of partitions) {
      const queries = byTopic.get(name) ?? new Map<number, Query>()
      queries.set(query.partitionIndex, queries.has(query.partitionIndex) ? REPEATED : query)
      byTopic.set(name, queries)
    }
  }
  return byTopic
}
