import type { Outcome } from '../../controller/decision.js'
import { AclOperation } from '../../protocol/acl.js'
import { DeleteAclsApi } from '../../protocol/generated/apis.js'
import type { DeleteAclsRequest, DeleteAclsResponse } from '../../protocol/generated/delete-acls.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import type { ApiHandler } from '../handler.js'
import { malformedReason, SECURITY_DISABLED } from './refusals.js'

/** The answer comes once the ACLs no longer count on this broker. */
export const deleteAclsHandler: ApiHandler<DeleteAclsRequest, DeleteAclsResponse> = {
  api: DeleteAclsApi,
  access: onCluster(AclOperation.ALTER, (code, request) => refusal(request, denial(code))),
  async handle(request, exchange, { authorizer, controller }) {
    const reason = malformedReason(request.filters)
    if (reason) return exchange.close(reason)
    if (!authorizer) return exchange.respond(refusal(request, SECURITY_DISABLED))
    exchange.park()
    const filterResults = await controller.forward(
      'deleteAcls',
      request.filters,
      (failure) => refusal(request, failure).filterResults,
    )
    exchange.respond({ throttleTimeMs: 0, filterResults })
  },
}

function refusal({ filters }: DeleteAclsRequest, failure: Outcome): DeleteAclsResponse {
  return { throttleTimeMs: 0, filterResults: filters.map(() => ({ ...failure, matchingAcls: [] })) }
}
