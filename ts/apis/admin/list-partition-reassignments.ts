import { ErrorCode } from '../../protocol/errors.js'
import { ListPartitionReassignmentsApi } from '../../protocol/generated/apis.js'
import type {
  ListPartitionReassignmentsRequest,
  ListPartitionReassignmentsResponse,
} from '../../protocol/generated/list-partition-reassignments.js'
import type { ApiHandler } from '../handler.js'

/** A partition keeps the replicas that it was created with, so none is ever on the move. */
export const listPartitionReassignmentsHandler: ApiHandler<
  ListPartitionReassignmentsRequest,
  ListPartitionReassignmentsResponse
> = {
  api: ListPartitionReassignmentsApi,
  handle(_request, exchange) {
    exchange.respond({
      throttleTimeMs: 0,
      errorCode: ErrorCode.NONE,
      errorMessage: null,
      topics: [],
    })
  },
}
