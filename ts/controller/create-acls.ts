import { quoted } from '../logging/printable.js'
import { type Acl, aclKey } from '../metadata/acls.js'
import type { MetadataImage } from '../metadata/image.js'
import { CLUSTER_NAME, nameOfCode, ResourceType, WILDCARD } from '../protocol/acl.js'
import { ApiError, ErrorCode, invalidRequest } from '../protocol/errors.js'
import { codesOf, filterFor } from '../security/acl/filter.js'
import { aclHostOf, parseHostRange, parseIpAddress } from '../security/acl/hosts.js'
import {
  checkChangeCount,
  type Decision,
  type Notice,
  type Outcome,
  outcomeOf,
  sampleOf,
} from './decision.js'

/** Every broker holds them all in memory, and reads them at each start. */
export const MAX_ACLS = 200_000

/** Of the resource name, the principal and the host together. */
export const MAX_ACL_TEXT_BYTES = 1000

/** One that exists already counts as created. */
export function createAcls(image: MetadataImage, acls: readonly Acl[]): Decision<Outcome[]> {
  checkChangeCount(acls.length, 'ACLs')
  for (const acl of acls) refuseFilterCodes(acl)
  const created = new Map<string, Acl>()
  const response = acls.map((acl) =>
    outcomeOf(() => {
      checkAcl(acl)
      const key = aclKey(acl)
      if (image.acls.get(key) || created.has(key)) return
      if (image.acls.size + created.size >= MAX_ACLS) {
        throw new ApiError(ErrorCode.POLICY_VIOLATION, `A cluster has at most ${MAX_ACLS} ACLs.`)
      }
      created.set(key, acl)
    }),
  )
  const added = [...created.values()]
  return {
    response,
    records: added.map((acl) => ({ type: 'acl', acl })),
    notices: noticesOf(added),
  }
}

/** As in Kafka, this fails the whole request. */
function refuseFilterCodes(acl: Acl): void {
  for (const { field, code, codes } of codesOf(filterFor(acl))) {
    const name = nameOfCode(codes, code)
    if (name === 'ANY' || name === 'MATCH') {
      throw invalidRequest(`The ${field} ${name} is for filters, and no ACL can have it.`)
    }
  }
}

export function checkCodes(codes: ReturnType<typeof codesOf>): void {
  const unknown = codes.find((each) => nameOfCode(each.codes, each.code) === 'UNKNOWN')
  if (unknown) throw invalidRequest(`There is no ${unknown.field} with the code ${unknown.code}.`)
}

function checkAcl(acl: Acl): void {
  const { resourceType, resourceName, principal, host } = acl
  checkCodes(codesOf(filterFor(acl)))
  if (resourceType === ResourceType.CLUSTER && resourceName !== CLUSTER_NAME) {
    throw invalidRequest(`The name of the cluster resource is ${CLUSTER_NAME}.`)
  }
  if (resourceName === '') throw invalidRequest('The resource name is empty.')
  if (!principal.includes(':')) {
    throw invalidRequest(`The principal ${quoted(principal)} lacks a type, as in User:alice.`)
  }
  if (host === '') throw invalidRequest(`The host is empty. ${WILDCARD} stands for every host.`)
  if (host.includes('/') && !parseHostRange(host)) {
    throw invalidRequest(
      `The host ${quoted(host)} is no range such as 10.0.0.0/8 or 2001:db8::/32.`,
    )
  }
  if (Buffer.byteLength(resourceName + principal + host) > MAX_ACL_TEXT_BYTES) {
    throw new ApiError(
      ErrorCode.POLICY_VIOLATION,
      `An ACL's resource name, principal and host have at most ${MAX_ACL_TEXT_BYTES} bytes together.`,
    )
  }
}

function noticesOf(added: readonly Acl[]): Notice[] {
  if (added.length === 0) return []
  const notices = [aclNotice(added, 'Created ACLs')]
  // Kafka takes these too, and a denial with such a host protects nothing.
  const hosts = [...new Set(added.map(({ host }) => host))].filter((host) => !canMatch(host))
  if (hosts.length > 0) {
    notices.push({
      level: 'warn',
      fields: { hosts: sampleOf(hosts) },
      message:
        'No client matches these hosts of new ACLs: give an IP address, with all eight groups of IPv6, or a range',
    })
  }
  return notices
}

function canMatch(host: string): boolean {
  const address = parseIpAddress(host)
  return address ? aclHostOf(address) === host : host === WILDCARD || host.includes('/')
}

export function aclNotice(acls: readonly Acl[], message: string): Notice {
  const principals = sampleOf([...new Set(acls.map(({ principal }) => principal))])
  const resources = sampleOf([...new Set(acls.map(({ resourceName }) => resourceName))])
  return { level: 'info', fields: { count: acls.length, principals, resources }, message }
}
