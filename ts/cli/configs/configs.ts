import {
  alterConfigs,
  labelOf,
  readConfigs,
  readNamedConfigs,
  type Config,
  type ConfigEdits,
  type ConfigResource,
} from '../../client/admin/configs.js'
import { editsThatDelete } from '../../client/admin/record-loss.js'
import type { ClusterClient } from '../../client/cluster-client.js'
import { quoted } from '../../logging/printable.js'
import type { ClientFlags } from '../client-command.js'
import { confirm, type ConfirmFlags } from '../confirm.js'
import { UsageError } from '../exit-code.js'
import { printResult, table } from '../output.js'
import type { Assignments } from './assignments.js'

interface ResourceFlags extends ClientFlags {
  readonly topic?: string
  readonly broker?: number
  readonly cluster?: boolean
}

export interface GetFlags extends ResourceFlags {
  readonly changed?: boolean
}

export interface SetFlags extends ResourceFlags, ConfirmFlags {
  readonly delete?: readonly string[]
}

export function resourceOf({ topic, broker, cluster }: ResourceFlags): ConfigResource {
  if (topic !== undefined) return { type: 'topic', name: topic }
  if (broker !== undefined) return { type: 'broker', id: broker }
  if (cluster) return { type: 'cluster' }
  throw new UsageError('Say whose settings: --topic NAME, --broker ID or --cluster.')
}

export function editsOf(assignments: Assignments, flags: SetFlags): ConfigEdits {
  const edits = new Map<string, string | null>(assignments)
  for (const name of flags.delete ?? []) {
    if (assignments.has(name)) throw new UsageError(`${quoted(name)} is both set and deleted.`)
    edits.set(name, null)
  }
  if (edits.size === 0) throw new UsageError('Say what to change: name=value, or --delete name.')
  return edits
}

export async function get(
  client: ClusterClient,
  resource: ConfigResource,
  names: readonly string[],
  flags: GetFlags,
): Promise<void> {
  const all = await (names.length > 0
    ? readNamedConfigs(client, resource, names)
    : readConfigs(client, resource))
  const configs = all.filter(({ source }) => !flags.changed || source !== 'default')
  // The value comes last, since one long list would push every other line's source off the screen.
  const rows = configs.map((config) => [config.name, config.source, shown(config)])
  printResult(flags, { configs }, table(['SETTING', 'SOURCE', 'VALUE'], rows))
}

export async function set(
  client: ClusterClient,
  resource: ConfigResource,
  edits: ConfigEdits,
  flags: SetFlags,
): Promise<void> {
  const risky = flags.yes ? [] : await editsThatDelete(client, resource, edits)
  if (risky.length > 0) {
    const question = `Change ${risky.join(' and ')} of ${labelOf(resource)}?`
    await confirm(flags, `${question} Records that are kept now may be deleted at once.`)
  }
  const changes = await alterConfigs(client, resource, edits)
  const configs = changes.map(({ before, after }) => ({ ...after, previousValue: before.value }))
  const rows = changes.map(({ before, after }) => [
    after.name,
    after.source,
    shown(before),
    shown(after),
  ])
  printResult(flags, { configs }, table(['SETTING', 'SOURCE', 'BEFORE', 'NOW'], rows))
}

function shown({ value, source, isSensitive }: Config): string {
  if (value === null) return isSensitive && source !== 'default' ? '(secret)' : '-'
  return value === '' ? '""' : value
}
