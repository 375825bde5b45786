// Which ACLs the flags speak of.
import { inOrder, type Acl, type Pattern } from '../../client/admin/acls.js'
import { quoted } from '../../logging/printable.js'
import {
  AclOperation,
  CLUSTER_NAME,
  PatternType,
  PermissionType,
  ResourceType,
  supportedOperations,
  WILDCARD,
} from '../../protocol/acl.js'
import { aclHostOf, parseIpAddress } from '../../security/acl/hosts.js'
import { UsageError } from '../exit-code.js'
import { spell } from './names.js'

const { ALL, READ, WRITE, CREATE, DESCRIBE } = AclOperation
const { TOPIC, GROUP, CLUSTER, TRANSACTIONAL_ID } = ResourceType
const OPERATIONS = Object.values(AclOperation).filter((code) => code >= ALL)

/** As in kafka-acls.sh. */
const ROLES: Record<'producer' | 'consumer', Partial<Record<number, readonly number[]>>> = {
  producer: { [TOPIC]: [WRITE, DESCRIBE, CREATE], [TRANSACTIONAL_ID]: [WRITE, DESCRIBE] },
  consumer: { [TOPIC]: [READ, DESCRIBE], [GROUP]: [READ] },
}

export interface SelectionFlags {
  readonly user?: readonly string[]
  readonly principal?: readonly string[]
  readonly topic?: readonly string[]
  readonly group?: readonly string[]
  readonly transactionalId?: readonly string[]
  readonly cluster?: boolean
  readonly prefixed?: boolean
  readonly operation?: readonly string[]
  readonly producer?: boolean
  readonly consumer?: boolean
  readonly deny?: boolean
  readonly host?: readonly string[]
}

/** A list is empty where the flags say nothing. */
export interface Selection {
  readonly patterns: readonly (Pattern & { readonly resourceType: ResourceType })[]
  readonly principals: readonly string[]
  readonly hosts: readonly string[]
  readonly permissionType: number
  readonly operationsOn: (resourceType: number) => readonly number[]
}

export function selectionOf(flags: SelectionFlags): Selection {
  const patterns = patternsOf(flags)
  const roles = (['producer', 'consumer'] as const).filter((role) => flags[role])
  const named = (flags.operation ?? []).flatMap((list) => list.split(',')).map(operationOf)
  const operationsOn = (type: number) => [...named, ...roles.flatMap((r) => ROLES[r][type] ?? [])]
  if (roles.length > 0) {
    const given = roles.map((role) => `--${role}`).join(' ')
    if (!flags.topic) throw new UsageError(`${given} needs --topic.`)
    const idle = patterns.find(({ resourceType }) => operationsOn(resourceType).length === 0)
    if (idle) {
      const type = spell(ResourceType, idle.resourceType)
      throw new UsageError(`${given} has no rights on a ${type}. Use --operation for that.`)
    }
  }
  return {
    patterns,
    principals: principalsOf(flags),
    hosts: (flags.host ?? []).map(hostOf),
    permissionType: flags.deny ? PermissionType.DENY : PermissionType.ALLOW,
    operationsOn,
  }
}

export function removalOf(flags: SelectionFlags): Selection {
  const selection = selectionOf(flags)
  if (selection.patterns.length + selection.principals.length > 0) return selection
  throw new UsageError('Say which ACLs: of a --user, or of a resource such as --topic NAME.')
}

/** Every combination, for adding. */
export function aclsOf(selection: Selection): Acl[] {
  const { patterns, principals, permissionType } = selection
  if (principals.length === 0) throw new UsageError('Say for whom: --user NAME.')
  if (patterns.length === 0) {
    throw new UsageError('Say on what: --topic, --group, --transactional-id or --cluster.')
  }
  const hosts = selection.hosts.length > 0 ? selection.hosts : [WILDCARD]
  const acls = patterns.flatMap((pattern) => {
    const operations = selection.operationsOn(pattern.resourceType)
    checkOperations(pattern.resourceType, operations)
    checkPattern(pattern)
    return operations.flatMap((operation) =>
      principals.flatMap((principal) =>
        hosts.map((host) => ({ ...pattern, principal, host, operation, permissionType })),
      ),
    )
  })
  return inOrder(acls)
}

function checkOperations(type: ResourceType, operations: readonly number[]): void {
  const fitting: number[] = OPERATIONS.filter((code) => {
    return code === ALL || (supportedOperations(type) & (1 << code)) !== 0
  })
  const choices = `A ${spell(ResourceType, type)} has the operations ${listOf(fitting)}.`
  if (operations.length === 0) {
    throw new UsageError(`Say what: --producer, --consumer or --operation. ${choices}`)
  }
  const misfits = operations.filter((code) => !fitting.includes(code))
  if (misfits.length > 0) throw new UsageError(`${listOf(misfits)} does not apply. ${choices}`)
}

/** A broker would store it, and it would never match. */
function checkPattern({ resourceType, resourceName, patternType }: Pattern): void {
  const isEvery = resourceName === WILDCARD && patternType === PatternType.LITERAL
  if (isEvery || !resourceName.endsWith(WILDCARD)) return
  if (resourceType !== TOPIC && resourceName !== WILDCARD) return
  throw new UsageError(
    `${quoted(resourceName)} would match nothing: * stands for all only by itself. ` +
      'For names with a common start, give that start and --prefixed.',
  )
}

function patternsOf(flags: SelectionFlags): Selection['patterns'] {
  const patternType = flags.prefixed ? PatternType.PREFIXED : PatternType.LITERAL
  const of = (resourceType: ResourceType, names: readonly string[] = []) =>
    names.map((resourceName) => ({ resourceType, resourceName, patternType }))
  const named = [
    ...of(TOPIC, flags.topic),
    ...of(GROUP, flags.group),
    ...of(TRANSACTIONAL_ID, flags.transactionalId),
  ]
  if (named.some(({ resourceName }) => resourceName === '')) {
    throw new UsageError('A name is empty. For every name, give "*".')
  }
  if (flags.prefixed && named.length === 0) {
    throw new UsageError('--prefixed needs --topic, --group or --transactional-id.')
  }
  if (!flags.cluster) return named
  return [
    ...named,
    { resourceType: CLUSTER, resourceName: CLUSTER_NAME, patternType: PatternType.LITERAL },
  ]
}

function principalsOf({ user = [], principal = [] }: SelectionFlags): string[] {
  if (user.some((name) => name === '' || name.startsWith('User:'))) {
    throw new UsageError('--user takes a bare name, such as alice. --principal takes User:alice.')
  }
  if (principal.some((name) => !/^[^:]+:./s.test(name))) {
    throw new UsageError('--principal takes a type and a name, such as User:alice.')
  }
  return [...user.map((name) => `User:${name}`), ...principal]
}

function operationOf(text: string): number {
  const wanted = text.replaceAll(/[\s_-]/g, '').toLowerCase()
  const code = OPERATIONS.find((one) => spell(AclOperation, one).toLowerCase() === wanted)
  if (code !== undefined) return code
  throw new UsageError(`${quoted(text)} is no operation. There are ${listOf(OPERATIONS)}.`)
}

/** Kafka compares the text, and spells an IPv6 address with all eight groups. */
function hostOf(host: string): string {
  const address = /[.%]/.test(host) ? undefined : parseIpAddress(host)
  return address ? aclHostOf(address) : host
}

function listOf(operations: readonly number[]): string {
  return operations.map((code) => spell(AclOperation, code)).join(', ')
}
