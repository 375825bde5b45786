import { isResourceType, ResourceType as ConfigResource } from '../../config/setting.js'
import type { Outcome } from '../../controller/decision.js'
import { type AclOperation, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { Caller } from '../access/caller.js'
import { denial } from '../access/denial.js'

interface Resource {
  readonly resourceType: number
  readonly resourceName: string
}

/** The answer for a resource whose settings the caller may not read, or not change. */
export function configRefusal(
  operation: AclOperation,
  { resourceType, resourceName }: Resource,
  caller: Caller,
): (Resource & Outcome) | undefined {
  const unless = (isAllowed: boolean, errorCode: number) =>
    isAllowed ? undefined : { resourceType, resourceName, ...denial(errorCode) }
  // It has no settings, and gets the error for that.
  if (!isResourceType(resourceType)) return undefined
  if (resourceType === ConfigResource.TOPIC) {
    return unless(caller.mayOnTopic(operation, resourceName), ErrorCode.TOPIC_AUTHORIZATION_FAILED)
  }
  if (resourceType === ConfigResource.GROUP) {
    const isAllowed = caller.may(operation, ResourceType.GROUP, resourceName)
    return unless(isAllowed, ErrorCode.GROUP_AUTHORIZATION_FAILED)
  }
  return unless(caller.mayOnCluster(operation), ErrorCode.CLUSTER_AUTHORIZATION_FAILED)
}
