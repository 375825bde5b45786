import { addAcls, listAcls, removeAcls, type Acl } from '../../client/admin/acls.js'
import type { ClusterClient } from '../../client/cluster-client.js'
import { NotFoundError } from '../../client/errors.js'
import { PatternType, PermissionType, WILDCARD } from '../../protocol/acl.js'
import type { ClientFlags } from '../client-command.js'
import { confirm, type ConfirmFlags } from '../confirm.js'
import { counted, printNote, printResult, table } from '../output.js'
import { spelled } from './names.js'
import type { Selection, SelectionFlags } from './selection.js'

export type AclFlags = ClientFlags & SelectionFlags

export interface RemoveFlags extends AclFlags, ConfirmFlags {
  readonly dryRun?: boolean
  readonly ifExists?: boolean
}

/** A name brings the prefixes and wildcards that cover it, since they decide as much. */
export async function list(client: ClusterClient, selected: Selection, flags: AclFlags) {
  const patterns = selected.patterns.map((pattern) => {
    return flags.prefixed ? pattern : { ...pattern, patternType: PatternType.MATCH }
  })
  const principals = selected.principals.flatMap((principal) => [principal, `User:${WILDCARD}`])
  const acls = (await listAcls(client, patterns)).filter((acl) => fits(principals, acl.principal))
  printResult(flags, { acls: acls.map(spelled) }, tableOf(acls))
}

export async function add(client: ClusterClient, acls: readonly Acl[], flags: AclFlags) {
  await addAcls(client, acls)
  printResult(flags, { added: acls.map(spelled) }, tableOf(acls))
  if (flags.consumer && !flags.group && !flags.deny) {
    printNote('A consumer in a group also needs a right on that group: add --group.')
  }
}

export async function remove(client: ClusterClient, selected: Selection, flags: RemoveFlags) {
  const { patterns, principals, hosts, operationsOn } = selected
  const near = (await listAcls(client, patterns)).filter(
    (acl) =>
      fits(principals, acl.principal) &&
      fits(hosts, acl.host) &&
      fits(operationsOn(acl.resourceType), acl.operation),
  )
  const acls = near.filter(({ permissionType }) => permissionType === selected.permissionType)
  const hasDenials = near.some(({ permissionType }) => permissionType === PermissionType.DENY)
  const spared = hasDenials && !flags.deny ? 'Denials stay, unless you add --deny.' : undefined
  if (acls.length === 0) {
    const line = `No ACL fits. ${spared ?? '"klamm acls list" shows those that exist.'}`
    if (!flags.ifExists) throw new NotFoundError(line)
    return printResult(flags, { removed: [] }, [line])
  }
  const isWide =
    patterns.length === 0 ||
    principals.length === 0 ||
    patterns.some(({ resourceType }) => operationsOn(resourceType).length === 0)
  if (!flags.dryRun) {
    if (isWide && !flags.yes && process.stdin.isTTY) tableOf(acls).forEach(printNote)
    if (isWide) await confirm(flags, `Remove ${counted(acls.length, 'ACL')}?`)
    await removeAcls(client, acls)
  }
  printResult(flags, { removed: acls.map(spelled) }, tableOf(acls))
  if (flags.dryRun) printNote('This was a dry run: nothing was removed.')
  if (spared) printNote(spared)
}

function fits<Value>(wanted: readonly Value[], value: Value): boolean {
  return wanted.length === 0 || wanted.includes(value)
}

/** The principal comes last, since that of a certificate is long and has spaces. */
function tableOf(acls: readonly Acl[]): string[] {
  const rows = acls.map(spelled).map((acl) => {
    const { resourceType, resourceName, patternType, permission, operation } = acl
    return [resourceType, resourceName, patternType, permission, operation, acl.host, acl.principal]
  })
  return table(['TYPE', 'NAME', 'PATTERN', 'PERMISSION', 'OPERATION', 'HOST', 'PRINCIPAL'], rows)
}
