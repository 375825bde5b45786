import type { AclOperation, ResourceType } from '../../protocol/acl.js'

export interface Requester {
  readonly principal: string
  /** An IP address. */
  readonly clientHost: string
}

/** Says who may do what. A question that was asked before is answered without allocating. */
export interface Authorizer {
  /** For what a client asked to do: a denial is logged. */
  authorize(
    requester: Requester,
    operation: AclOperation,
    resourceType: ResourceType,
    name: string,
  ): boolean

  /** The same answer, for filtering a list or choosing between errors: nothing is logged. */
  permits(
    requester: Requester,
    operation: AclOperation,
    resourceType: ResourceType,
    name: string,
  ): boolean

  /** Whether there may be any resource of this type on which the operation is allowed. */
  authorizeByResourceType(
    requester: Requester,
    operation: AclOperation,
    resourceType: ResourceType,
  ): boolean

  /** The allowed ones of the operations that apply to the resource, with one bit for each. */
  authorizedOperations(requester: Requester, resourceType: ResourceType, name: string): number
}
