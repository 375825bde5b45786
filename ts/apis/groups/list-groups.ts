import { AclOperation, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { ListGroupsApi } from '../../protocol/generated/apis.js'
import type {
  ListedGroup,
  ListGroupsRequest,
  ListGroupsResponse,
} from '../../protocol/generated/list-groups.js'
import { showing } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { operationOf, type Question } from './coordinate.js'

/** Kafka has about a dozen states and types. Every shard goes through the filters. */
const MAX_FILTERS = 100

const distinct = (names: readonly string[]): string[] => [...new Set(names)]

/** Lists the groups that this broker coordinates. A client asks every broker. */
export const listGroupsHandler: ApiHandler<ListGroupsRequest, ListGroupsResponse> = {
  api: ListGroupsApi,
  access: showing((response, caller) => {
    if (caller.hasOnCluster(AclOperation.DESCRIBE)) return response
    const groups = response.groups.filter(({ groupId }) =>
      caller.has(AclOperation.DESCRIBE, ResourceType.GROUP, groupId),
    )
    return { ...response, groups }
  }),
  async handle(request, exchange, { groups }) {
    let firstError: number = ErrorCode.NONE
    const filters = {
      statesFilter: distinct(request.statesFilter.map((state) => state.trim())),
      typesFilter: distinct(request.typesFilter),
    }
    if (filters.statesFilter.length + filters.typesFilter.length > MAX_FILTERS) {
      return exchange.respond({
        throttleTimeMs: 0,
        errorCode: ErrorCode.INVALID_REQUEST,
        groups: [],
      })
    }
    const question: Question<ListedGroup[]> = {
      ask: (shard, call) => shard.listGroups(filters, call),
      refusal(errorCode) {
        // The groups of a partition that has moved are for its new leader to list.
        if (errorCode !== ErrorCode.NOT_COORDINATOR) firstError ||= errorCode
        return []
      },
    }
    const listAt = (index: number) =>
      new Promise<ListedGroup[]>((resolve) =>
        groups.runAt(index, operationOf(exchange, question, resolve)),
      )
    exchange.park()
    const lists = await Promise.all(groups.occupiedPartitions.map(listAt))
    exchange.respond({
      throttleTimeMs: 0,
      errorCode: firstError,
      groups: firstError === ErrorCode.NONE ? lists.flat() : [],
    })
  },
}
