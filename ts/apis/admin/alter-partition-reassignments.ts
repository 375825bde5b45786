import { failedReassignments } from '../../controller/failed-requests.js'
import { AclOperation } from '../../protocol/acl.js'
import { AlterPartitionReassignmentsApi } from '../../protocol/generated/apis.js'
import type {
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse,
} from '../../protocol/generated/alter-partition-reassignments.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import type { ApiHandler } from '../handler.js'

/** Answers once the moves have begun. Version 1 can forbid a change of the replication factor. */
export const alterPartitionReassignmentsHandler: ApiHandler<
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse
> = {
  api: AlterPartitionReassignmentsApi,
  access: onCluster(AclOperation.ALTER, (code, request) =>
    failedReassignments(request, denial(code)),
  ),
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(await controller.alterPartitionReassignments(request))
  },
}
