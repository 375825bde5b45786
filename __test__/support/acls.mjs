// ACLs in words. An ACL here is one of CreateAcls' creations.

import assert from 'node:assert/strict'

import { AclOperation, PatternType, PermissionType, ResourceType } from '#dist/protocol/acl.js'
import { errorName } from '#dist/protocol/errors.js'
import { CreateAclsApi, DescribeAclsApi } from '#dist/protocol/generated/apis.js'

export const STANDARD_AUTHORIZER = 'org.apache.kafka.metadata.authorizer.StandardAuthorizer'

/** ACLs apply, but not to a client that has not logged in. */
export const ANONYMOUS_IS_SUPER = {
  'authorizer.class.name': STANDARD_AUTHORIZER,
  'super.users': 'User:ANONYMOUS',
}

/** As in `allow('alice', 'READ', 'TOPIC', 'orders-*')`: a star after a name makes it a prefix. */
export function allow(user, operation, resourceType, name = 'kafka-cluster', host = '*') {
  const isPrefix = name.length > 1 && name.endsWith('*')
  return {
    resourceType: ResourceType[resourceType],
    resourceName: isPrefix ? name.slice(0, -1) : name,
    resourcePatternType: isPrefix ? PatternType.PREFIXED : PatternType.LITERAL,
    principal: `User:${user}`,
    host,
    operation: AclOperation[operation],
    permissionType: PermissionType.ALLOW,
  }
}

export function deny(...words) {
  return { ...allow(...words), permissionType: PermissionType.DENY }
}

/** Matches every ACL but for what `fields` say. */
export function aclFilter(fields) {
  return {
    resourceTypeFilter: ResourceType.ANY,
    resourceNameFilter: null,
    patternTypeFilter: PatternType.ANY,
    principalFilter: null,
    hostFilter: null,
    operation: AclOperation.ANY,
    permissionType: PermissionType.ANY,
    ...fields,
  }
}

/** They must all be accepted. */
export async function createAcls(client, creations) {
  const { results } = await client.send(CreateAclsApi, 3, { creations })
  for (const { errorCode, errorMessage } of results) {
    assert.equal(errorName(errorCode), 'NONE', errorMessage)
  }
}

/** In no order. */
export async function listAcls(client, fields) {
  const { errorCode, resources } = await client.send(DescribeAclsApi, 3, aclFilter(fields))
  assert.equal(errorName(errorCode), 'NONE')
  return resources.flatMap(({ acls, patternType, ...resource }) =>
    acls.map((acl) => ({ ...resource, resourcePatternType: patternType, ...acl })),
  )
}
