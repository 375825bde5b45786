import { AlterPartitionReassignmentsApi } from '../../protocol/generated/apis.js'
import type {
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse,
} from '../../protocol/generated/alter-partition-reassignments.js'
import type { ApiHandler } from '../handler.js'

/** Answers once the moves have begun. Version 1 can forbid a change of the replication factor. */
export const alterPartitionReassignmentsHandler: ApiHandler<
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse
> = {
  api: AlterPartitionReassignmentsApi,
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(await controller.alterPartitionReassignments(request))
  },
}
