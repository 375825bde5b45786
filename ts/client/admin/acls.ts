import type { AclCreation } from '../../protocol/generated/create-acls.js'
import { AclOperation, PatternType, PermissionType, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { CreateAclsApi, DeleteAclsApi, DescribeAclsApi } from '../../protocol/generated/apis.js'
import type { ClusterClient } from '../cluster-client.js'
import { chunksOf } from '../cluster/chunks.js'
import type { Connection } from '../connection.js'
import { check, type Right, type Verdict } from '../errors.js'
import { liveBrokerIds, untilKnown } from './changes.js'

const ACLS_PER_REQUEST = 1000

/** By the numbers of `protocol/acl.ts`. */
export interface Pattern {
  readonly resourceType: number
  readonly resourceName: string
  readonly patternType: number
}

export type Acl = Pattern & Readonly<Omit<AclCreation, 'resourcePatternType'>>

const ANY_RESOURCE = {
  resourceType: ResourceType.ANY,
  resourceName: null,
  patternType: PatternType.ANY,
}

function keyOf(acl: Acl): string {
  const { resourceType, resourceName, patternType, principal, host } = acl
  const resource = [resourceType, resourceName, patternType]
  return JSON.stringify([...resource, principal, acl.permissionType, acl.operation, host])
}

/** Each once, by resource and then by principal. */
export function inOrder(acls: readonly Acl[]): Acl[] {
  const byKey = new Map(acls.map((acl) => [keyOf(acl), acl]))
  return [...byKey].toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, acl]) => acl)
}

/** Those of these patterns, which may be of the type MATCH. With no pattern, all. */
export function listAcls(client: ClusterClient, patterns: readonly Pattern[]): Promise<Acl[]> {
  return client.retrying(() => client.askAny((any) => describe(any, patterns)))
}

/** To add one that exists changes nothing, so a lost answer is no harm. */
export function addAcls(client: ClusterClient, acls: readonly Acl[]): Promise<void> {
  return change(client, acls, true, async (connection, some) => {
    const creations = some.map((acl) => ({ ...acl, resourcePatternType: acl.patternType }))
    const { results } = await connection.send(CreateAclsApi, { creations })
    for (const result of results) checkAcls(result, 'Cannot add every ACL', 'Alter')
  })
}

/** Exactly these, whatever has been added since they were listed. */
export function removeAcls(client: ClusterClient, acls: readonly Acl[]): Promise<void> {
  return change(client, acls, false, async (connection, some) => {
    const filters = some.map((acl) => ({
      ...filterOf(acl),
      principalFilter: acl.principal,
      hostFilter: acl.host,
      operation: acl.operation,
      permissionType: acl.permissionType,
    }))
    const { filterResults } = await connection.send(DeleteAclsApi, { filters })
    for (const result of filterResults.flatMap((one) => [one, ...one.matchingAcls])) {
      checkAcls(result, 'Cannot remove every ACL', 'Alter')
    }
  })
}

async function change(
  client: ClusterClient,
  acls: readonly Acl[],
  shallExist: boolean,
  send: (connection: Connection, some: readonly Acl[]) => Promise<void>,
): Promise<void> {
  const brokerIds = await liveBrokerIds(client)
  for (const some of chunksOf(acls, ACLS_PER_REQUEST)) {
    await client.retrying(async () => send(await client.controller(), some))
  }
  // Brokers apply changes in order, so the last stands for all.
  const last = acls.slice(-1)
  await untilKnown(client, brokerIds, async (connection) => {
    const known = new Set((await describe(connection, last)).map(keyOf))
    return last.every((acl) => known.has(keyOf(acl)) === shallExist)
  })
}

async function describe(connection: Connection, patterns: readonly Pattern[]): Promise<Acl[]> {
  const lists: Acl[][] = []
  for (const pattern of patterns.length > 0 ? patterns : [ANY_RESOURCE]) {
    const response = await connection.send(DescribeAclsApi, {
      ...filterOf(pattern),
      principalFilter: null,
      hostFilter: null,
      operation: AclOperation.ANY,
      permissionType: PermissionType.ANY,
    })
    checkAcls(response, 'Cannot list the ACLs', 'Describe')
    for (const { acls, ...resource } of response.resources) {
      lists.push(acls.map((entry) => ({ ...resource, ...entry })))
    }
  }
  return inOrder(lists.flat())
}

function filterOf({ resourceType, resourceName, patternType }: Pattern | typeof ANY_RESOURCE) {
  return {
    resourceTypeFilter: resourceType,
    resourceNameFilter: resourceName,
    patternTypeFilter: patternType,
  }
}

function checkAcls(verdict: Verdict, failure: string, right: Right): void {
  if (verdict.errorCode !== ErrorCode.SECURITY_DISABLED) return check(verdict, failure, right)
  throw new Error(
    'The cluster has no authorizer, so it keeps no ACLs. Start its brokers with ' +
      'authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer.',
  )
}
