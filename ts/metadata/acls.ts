/** The numbers are those of `protocol/acl.ts`. */
export interface Acl {
  readonly resourceType: number
  readonly resourceName: string
  readonly patternType: number
  readonly principal: string
  readonly host: string
  readonly operation: number
  readonly permissionType: number
}

/** An ACL has no identity but its fields. */
export function aclKey(acl: Acl): string {
  const { resourceType, resourceName, patternType, principal, host } = acl
  const { operation, permissionType } = acl
  const codes = [resourceType, patternType, operation, permissionType]
  return JSON.stringify([...codes, resourceName, principal, host])
}
