import type { Acl } from '../../metadata/acls.js'
import {
  AclOperation,
  operationSet,
  PatternType,
  PermissionType,
  WILDCARD,
} from '../../protocol/acl.js'
import { type HostRange, type IpAddress, isInRange, parseHostRange } from './hosts.js'

const EVERY_USER = 'User:*'

/** As a set of operations. */
export const EVERY_OPERATION = -1 >>> 2

const IMPLY_DESCRIBE = operationSet('READ', 'WRITE', 'DELETE', 'ALTER')
const IMPLY_DESCRIBE_CONFIGS = operationSet('ALTER_CONFIGS')

/** A requester, in the terms that ACLs use. */
export interface Subject {
  readonly principal: string
  readonly host: string
  readonly address: IpAddress | undefined
}

/** ACLs by principal, each with its host if that is a range. */
type ByPrincipal = Map<string, Map<Acl, HostRange | undefined>>

/** The ACLs of one resource type, arranged so that a question meets only those that concern it. */
export class AclIndex {
  readonly #literal = new Map<string, ByPrincipal>()
  /** By the length of the prefix first, so that a name is cut only where a prefix ends. */
  readonly #prefixed = new Map<number, Map<string, ByPrincipal>>()
  readonly #all: ByPrincipal = new Map()

  add(acl: Acl): void {
    const range = acl.host.includes('/') ? parseHostRange(acl.host) : undefined
    const patterns =
      acl.patternType === PatternType.LITERAL
        ? this.#literal
        : mapAt(this.#prefixed, acl.resourceName.length)
    mapAt(mapAt(patterns, acl.resourceName), acl.principal).set(acl, range)
    mapAt(this.#all, acl.principal).set(acl, range)
  }

  /** Takes the very object that was added. */
  remove(acl: Acl): void {
    const fromPrincipals = (acls: ByPrincipal) =>
      shrink(acls, acl.principal, (own) => own.delete(acl))
    const fromPatterns = (patterns: Map<string, ByPrincipal>) =>
      shrink(patterns, acl.resourceName, fromPrincipals)
    if (acl.patternType === PatternType.LITERAL) fromPatterns(this.#literal)
    else shrink(this.#prefixed, acl.resourceName.length, fromPatterns)
    fromPrincipals(this.#all)
  }

  /** The set of allowed operations, or undefined if no ACL names the resource, for whomever. */
  operationsOn(name: string, subject: Subject): number | undefined {
    const patterns = [this.#literal.get(name), this.#literal.get(WILDCARD)]
    for (const [length, prefixes] of this.#prefixed) {
      if (length <= name.length) patterns.push(prefixes.get(name.slice(0, length)))
    }
    if (patterns.every((acls) => acls === undefined)) return undefined

    let allowed = 0
    let denied = 0
    for (const acl of patterns.flatMap((acls) => (acls ? applyingTo(subject, acls) : []))) {
      if (acl.permissionType === PermissionType.ALLOW) allowed |= operationsOf(acl)
      else denied |= operationsOf(acl)
    }
    if (allowed & IMPLY_DESCRIBE) allowed |= 1 << AclOperation.DESCRIBE
    if (allowed & IMPLY_DESCRIBE_CONFIGS) allowed |= 1 << AclOperation.DESCRIBE_CONFIGS
    return allowed & ~denied
  }

  /** Whether an ACL allows just this operation on a pattern that no denial covers whole. */
  allowsOnAny(operation: AclOperation, subject: Subject): boolean {
    const acls = applyingTo(subject, this.#all).filter(
      (acl) => operationsOf(acl) & (1 << operation),
    )
    const deniedNames = new Set<string>()
    const deniedPrefixes = new Set<string>()
    for (const { permissionType, patternType, resourceName } of acls) {
      if (permissionType !== PermissionType.DENY) continue
      if (patternType === PatternType.LITERAL) deniedNames.add(resourceName)
      else deniedPrefixes.add(resourceName)
    }
    if (deniedNames.has(WILDCARD)) return false

    const lengths = [...this.#prefixed.keys()]
    return acls.some(({ permissionType, patternType, resourceName: name }) => {
      if (permissionType !== PermissionType.ALLOW) return false
      if (patternType === PatternType.LITERAL && name === WILDCARD) return true
      if (patternType === PatternType.LITERAL && deniedNames.has(name)) return false
      return !lengths.some((length) => deniedPrefixes.has(name.slice(0, length)))
    })
  }
}

function operationsOf({ operation }: Acl): number {
  return operation === AclOperation.ALL ? EVERY_OPERATION : 1 << operation
}

function applyingTo({ principal, host, address }: Subject, acls: ByPrincipal): Acl[] {
  const applying: Acl[] = []
  for (const name of [principal, EVERY_USER]) {
    for (const [acl, range] of acls.get(name) ?? []) {
      const isFromHost =
        range && address ? isInRange(address, range) : acl.host === WILDCARD || acl.host === host
      if (isFromHost) applying.push(acl)
    }
  }
  return applying
}

/** The map under this key, made if missing. */
export function mapAt<Key, InnerKey, Value>(
  maps: Map<Key, Map<InnerKey, Value>>,
  key: Key,
): Map<InnerKey, Value> {
  let map = maps.get(key)
  if (map === undefined) maps.set(key, (map = new Map<InnerKey, Value>()))
  return map
}

/** Leaves no empty map behind, which would count as an ACL that names its resource. */
function shrink<Key, Inner extends { readonly size: number }>(
  maps: Map<Key, Inner>,
  key: Key,
  removeFrom: (map: Inner) => void,
): void {
  const map = maps.get(key)
  if (map === undefined) return
  removeFrom(map)
  if (map.size === 0) maps.delete(key)
}
