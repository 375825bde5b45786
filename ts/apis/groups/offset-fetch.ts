import type { GroupOffsetFetch } from '../../groups/offsets/fetch.js'
import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { OffsetFetchApi } from '../../protocol/generated/apis.js'
import type {
  OffsetFetchRequestGroup,
  OffsetFetchResponseGroup,
  OffsetFetchRequest,
  OffsetFetchResponse,
} from '../../protocol/generated/offset-fetch.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import type { Check } from '../access/access.js'
import { inOrder, itemByItem, onGroup, showing } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { askGroups, type GroupQuestion, groupRefusal } from './coordinate.js'
import { limitRepeats, repeatLimit } from './repeats.js'
import { noOffset, visibleOffsets } from './visible-offsets.js'

const FIRST_VERSION_WITH_GROUP_ERROR = 2
/** Earlier versions ask for one group, and have its answer at the top of the response (KIP-709). */
const FIRST_BATCHED_VERSION = 8

const oneGroup: Check<OffsetFetchRequest, OffsetFetchResponse> = inOrder(
  onGroup(AclOperation.DESCRIBE, (errorCode, request, version) =>
    unbatched({ errorCode, topics: [] }, request, version),
  ),
  showing((response, caller, request) => ({
    ...response,
    topics: visibleOffsets(response.topics, request.topics === null, caller),
  })),
)

const manyGroups: Check<OffsetFetchRequest, OffsetFetchResponse> = inOrder(
  itemByItem('groups', 'groups', (group, caller) =>
    groupRefusal(AclOperation.DESCRIBE, questionOf({ ...group, requireStable: false }), caller),
  ),
  showing((response, caller, request) => {
    const listed = new Set(request.groups.flatMap(({ groupId, topics }) => (topics ? [] : groupId)))
    const groups = response.groups.map((group) => ({
      ...group,
      topics: visibleOffsets(group.topics, listed.has(group.groupId), caller),
    }))
    return { ...response, groups }
  }),
)

export const offsetFetchHandler: ApiHandler<OffsetFetchRequest, OffsetFetchResponse> = {
  api: OffsetFetchApi,
  access: {
    judge: (request, caller) =>
      (caller.version >= FIRST_BATCHED_VERSION ? manyGroups : oneGroup).judge(request, caller),
  },
  handle(request, exchange, broker) {
    const fetch = (group: OffsetFetchRequestGroup) =>
      questionOf({ ...group, requireStable: request.requireStable })
    if (exchange.version >= FIRST_BATCHED_VERSION) {
      const asked = limitRepeats(request.groups, ({ groupId, topics }) =>
        topics ? undefined : groupId,
      )
      return askGroups(exchange, broker, withoutRepeatedPartitions(asked).map(fetch), (groups) => ({
        throttleTimeMs: 0,
        topics: [],
        errorCode: ErrorCode.NONE,
        groups,
      }))
    }
    const topics = request.topics?.map((topic) => ({ ...topic, topicId: ZERO_UUID })) ?? null
    const group = { groupId: request.groupId, memberId: null, memberEpoch: -1, topics }
    return askGroups(exchange, broker, withoutRepeatedPartitions([group]).map(fetch), ([answer]) =>
      unbatched(answer!, request, exchange.version),
    )
  },
}

function unbatched(
  { errorCode, topics }: Pick<OffsetFetchResponseGroup, 'errorCode' | 'topics'>,
  request: OffsetFetchRequest,
  version: number,
): OffsetFetchResponse {
  const errorIsPerPartition =
    errorCode !== ErrorCode.NONE && version < FIRST_VERSION_WITH_GROUP_ERROR
  return {
    throttleTimeMs: 0,
    topics: errorIsPerPartition ? failedTopics(request, errorCode) : topics,
    errorCode,
    groups: [],
  }
}

/** Four bytes that name a partition bring kilobytes of metadata, so repeats are limited here too. */
function withoutRepeatedPartitions(
  groups: readonly OffsetFetchRequestGroup[],
): OffsetFetchRequestGroup[] {
  const numbers = new Map<string, number>()
  // Short keys, as names can be long.
  const numberOf = (name: string) => numbers.get(name) ?? numbers.set(name, numbers.size).size - 1
  const isWithinLimit = repeatLimit()
  return groups.map((group) => {
    const topics = group.topics?.map((topic) => {
      const prefix = [group.groupId, topic.name, topic.topicId].map(numberOf).join()
      const partitionIndexes = topic.partitionIndexes.filter((index) =>
        isWithinLimit(`${prefix} ${index}`),
      )
      return { ...topic, partitionIndexes }
    })
    return { ...group, topics: topics ?? null }
  })
}

function questionOf(request: GroupOffsetFetch): GroupQuestion<OffsetFetchResponseGroup> {
  const { groupId } = request
  return {
    groupId,
    ask: (shard, call) => shard.fetchOffsets(request, call),
    refusal: (errorCode) => ({
      groupId,
      topics: [],
      // As in Kafka, because older Java clients do not retry the first code on this API.
      errorCode:
        errorCode === ErrorCode.COORDINATOR_NOT_AVAILABLE ? ErrorCode.NOT_COORDINATOR : errorCode,
    }),
  }
}

function failedTopics(
  { topics }: OffsetFetchRequest,
  errorCode: number,
): OffsetFetchResponse['topics'] {
  return (topics ?? []).map(({ name, partitionIndexes }) => ({
    name,
    partitions: partitionIndexes.map((index) => noOffset(index, errorCode)),
  }))
}
