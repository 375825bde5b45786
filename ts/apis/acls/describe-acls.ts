import type { Outcome } from '../../controller/decision.js'
import type { MetadataImage } from '../../metadata/image.js'
import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { DescribeAclsApi } from '../../protocol/generated/apis.js'
import type {
  DescribeAclsRequest,
  DescribeAclsResource,
  DescribeAclsResponse,
} from '../../protocol/generated/describe-acls.js'
import { type AclFilter, matchesFilter } from '../../security/acl/filter.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import { respondWhenFresh } from '../fresh-image.js'
import type { ApiHandler } from '../handler.js'
import { malformedReason, SECURITY_DISABLED } from './refusals.js'

export const describeAclsHandler: ApiHandler<DescribeAclsRequest, DescribeAclsResponse> = {
  api: DescribeAclsApi,
  access: onCluster(AclOperation.DESCRIBE, (errorCode) => refusal(denial(errorCode))),
  handle(filter, exchange, broker) {
    const reason = malformedReason([filter])
    if (reason) return exchange.close(reason)
    if (!broker.authorizer) return exchange.respond(refusal(SECURITY_DISABLED))
    return respondWhenFresh(exchange, broker, () => ({
      throttleTimeMs: 0,
      errorCode: ErrorCode.NONE,
      errorMessage: null,
      resources: matchingResources(broker.metadata.image, filter),
    }))
  },
}

function refusal(failure: Outcome): DescribeAclsResponse {
  return { throttleTimeMs: 0, ...failure, resources: [] }
}

function matchingResources(image: MetadataImage, filter: AclFilter): DescribeAclsResource[] {
  const resources = new Map<string, DescribeAclsResource>()
  for (const acl of image.acls.values()) {
    if (!matchesFilter(acl, filter)) continue
    const { resourceType, patternType, resourceName } = acl
    const key = `${resourceType} ${patternType} ${resourceName}`
    const resource = resources.get(key)
    if (resource) resource.acls.push(acl)
    else resources.set(key, { resourceType, patternType, resourceName, acls: [acl] })
  }
  return [...resources.values()]
}
