import type { Outcome } from '../../controller/decision.js'
import { AclOperation } from '../../protocol/acl.js'
import { CreateAclsApi } from '../../protocol/generated/apis.js'
import type { CreateAclsRequest, CreateAclsResponse } from '../../protocol/generated/create-acls.js'
import { filterFor } from '../../security/acl/filter.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import type { ApiHandler } from '../handler.js'
import { malformedReason, SECURITY_DISABLED } from './refusals.js'

/** Version 3 adds the resource type USER. The answer comes once this broker enforces the ACLs. */
export const createAclsHandler: ApiHandler<CreateAclsRequest, CreateAclsResponse> = {
  api: CreateAclsApi,
  access: onCluster(AclOperation.ALTER, (code, request) => refusal(request, denial(code))),
  async handle(request, exchange, { authorizer, controller }) {
    const acls = request.creations.map(({ resourcePatternType: patternType, ...fields }) => ({
      ...fields,
      patternType,
    }))
    const reason = malformedReason(acls.map(filterFor))
    if (reason) return exchange.close(reason)
    if (!authorizer) return exchange.respond(refusal(request, SECURITY_DISABLED))
    exchange.park()
    const results = await controller.forward(
      'createAcls',
      acls,
      (failure) => refusal(request, failure).results,
    )
    exchange.respond({ throttleTimeMs: 0, results })
  },
}

function refusal({ creations }: CreateAclsRequest, failure: Outcome): CreateAclsResponse {
  return { throttleTimeMs: 0, results: creations.map(() => failure) }
}
