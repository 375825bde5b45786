import type { Acl } from '../../metadata/acls.js'
import {
  AclOperation,
  PatternType,
  PermissionType,
  ResourceType,
  WILDCARD,
} from '../../protocol/acl.js'
import type { DeleteAclsFilter } from '../../protocol/generated/delete-acls.js'

/** DescribeAcls has the same fields. Null and ANY match everything. */
export type AclFilter = DeleteAclsFilter

/** But for MATCH, a filter compares text: `User:*`, `*` and ALL find only ACLs that say so. */
export function matchesFilter(acl: Acl, filter: AclFilter): boolean {
  const { resourceTypeFilter, principalFilter, hostFilter, operation, permissionType } = filter
  return (
    (resourceTypeFilter === ResourceType.ANY || resourceTypeFilter === acl.resourceType) &&
    (operation === AclOperation.ANY || operation === acl.operation) &&
    (permissionType === PermissionType.ANY || permissionType === acl.permissionType) &&
    (principalFilter === null || principalFilter === acl.principal) &&
    (hostFilter === null || hostFilter === acl.host) &&
    matchesPattern(acl, filter)
  )
}

function matchesPattern({ patternType, resourceName }: Acl, filter: AclFilter): boolean {
  const { patternTypeFilter, resourceNameFilter: name } = filter
  if (patternTypeFilter !== PatternType.MATCH) {
    const isOfType = patternTypeFilter === PatternType.ANY || patternTypeFilter === patternType
    return isOfType && (name === null || name === resourceName)
  }
  if (name === null) return true
  if (patternType === PatternType.PREFIXED) return name.startsWith(resourceName)
  return resourceName === name || resourceName === WILDCARD
}

/** Each code of the filter, with the name of its field and the codes that exist. */
export function codesOf(filter: AclFilter) {
  return [
    { field: 'resource type', code: filter.resourceTypeFilter, codes: ResourceType },
    { field: 'pattern type', code: filter.patternTypeFilter, codes: PatternType },
    { field: 'operation', code: filter.operation, codes: AclOperation },
    { field: 'permission type', code: filter.permissionType, codes: PermissionType },
  ]
}

/** The filter that finds this ACL and no other. */
export function filterFor(acl: Acl): AclFilter {
  return {
    resourceTypeFilter: acl.resourceType,
    resourceNameFilter: acl.resourceName,
    patternTypeFilter: acl.patternType,
    principalFilter: acl.principal,
    hostFilter: acl.host,
    operation: acl.operation,
    permissionType: acl.permissionType,
  }
}
