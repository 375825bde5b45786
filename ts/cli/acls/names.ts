// How the codes of an ACL are spelled, as in Kafka's tool.
import type { Acl } from '../../client/admin/acls.js'
import {
  AclOperation,
  nameOfCode,
  PatternType,
  PermissionType,
  ResourceType,
} from '../../protocol/acl.js'

/** `DESCRIBE_CONFIGS` gives `DescribeConfigs`. */
export function spell(codes: Readonly<Record<string, number>>, code: number): string {
  const words = nameOfCode(codes, code).split('_')
  return words.map((word) => word.charAt(0) + word.slice(1).toLowerCase()).join('')
}

export function spelled(acl: Acl) {
  return {
    resourceType: spell(ResourceType, acl.resourceType),
    resourceName: acl.resourceName,
    patternType: spell(PatternType, acl.patternType),
    principal: acl.principal,
    host: acl.host,
    permission: spell(PermissionType, acl.permissionType),
    operation: spell(AclOperation, acl.operation),
  }
}
