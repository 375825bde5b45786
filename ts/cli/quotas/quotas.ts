import { alterQuotas, listQuotas, quotasOf } from '../../client/admin/quotas.js'
import type { Entity, EntityQuotas } from '../../client/admin/quotas.js'
import type { ClusterClient } from '../../client/cluster-client.js'
import { NotFoundError } from '../../client/errors.js'
import type { ClientFlags } from '../client-command.js'
import { UsageError } from '../exit-code.js'
import { printResult, table } from '../output.js'
import { formatByteRate } from './rates.js'

const QUOTAS = [
  { flag: 'produce', label: 'produce', key: 'producer_byte_rate', format: formatByteRate },
  { flag: 'consume', label: 'consume', key: 'consumer_byte_rate', format: formatByteRate },
  {
    flag: 'requestTime',
    label: 'request-time',
    key: 'request_percentage',
    format: (percentage: number) => `${percentage}%`,
  },
] as const

type QuotaFlags<Value> = Readonly<Partial<Record<(typeof QUOTAS)[number]['flag'], Value>>>

export interface EntityFlags extends ClientFlags {
  readonly user?: string
  readonly defaultUser?: boolean
  readonly clientId?: string
  readonly defaultClientId?: boolean
}

export type SetFlags = EntityFlags & QuotaFlags<number>
export type DeleteFlags = EntityFlags & QuotaFlags<boolean> & { readonly ifExists?: boolean }

export function entityOf(flags: EntityFlags): Entity {
  const entity = partsOf(flags)
  if (Object.keys(entity).length > 0) return entity
  throw new UsageError('Say whose quotas: --user, --client-id, or the --default-... of either.')
}

export function editsOf(flags: SetFlags): Map<string, number> {
  const edits = new Map<string, number>()
  for (const { flag, key } of QUOTAS) if (flags[flag] !== undefined) edits.set(key, flags[flag])
  if (edits.size > 0) return edits
  throw new UsageError('Say which quota: --produce, --consume or --request-time.')
}

export async function list(client: ClusterClient, flags: EntityFlags): Promise<void> {
  const entities = await listQuotas(client, partsOf(flags))
  printResult(flags, { entities }, tableOf(entities))
}

export async function set(
  client: ClusterClient,
  entity: Entity,
  edits: ReadonlyMap<string, number>,
  flags: SetFlags,
): Promise<void> {
  await alterQuotas(client, entity, edits)
  const result = { entity, quotas: Object.fromEntries(edits) }
  printResult(flags, result, tableOf([result]))
}

export async function remove(client: ClusterClient, entity: Entity, flags: DeleteFlags) {
  const named: string[] = QUOTAS.filter(({ flag }) => flags[flag]).map(({ key }) => key)
  const doomed = Object.entries(await quotasOf(client, entity)).filter(([key]) => {
    return named.length === 0 || named.includes(key)
  })
  const quotas = Object.fromEntries(doomed)
  if (doomed.length === 0) {
    const line = 'There is no such quota. "klamm quotas list" shows those that exist.'
    if (!flags.ifExists) throw new NotFoundError(line)
    return printResult(flags, { entity, deleted: quotas }, [line])
  }
  await alterQuotas(client, entity, new Map(doomed.map(([key]) => [key, null])))
  printResult(flags, { entity, deleted: quotas }, tableOf([{ entity, quotas }]))
}

function partsOf({ user, defaultUser, clientId, defaultClientId }: EntityFlags): Entity {
  if (user?.startsWith('User:') || user === '*' || clientId === '*') {
    throw new UsageError(
      'Quotas go by bare names, such as alice. For all others, use --default-user or --default-client-id.',
    )
  }
  return {
    ...((user !== undefined || defaultUser) && { user: user ?? null }),
    ...((clientId !== undefined || defaultClientId) && { 'client-id': clientId ?? null }),
  }
}

/** Kafka also has quotas by IP address, and some of other names. */
function tableOf(entities: readonly EntityQuotas[]): string[] {
  const types = [
    'user',
    'client-id',
    ...(entities.some(({ entity }) => 'ip' in entity) ? ['ip'] : []),
  ]
  const rows = entities.flatMap(({ entity, quotas }) => {
    const names = types.map((type) => (type in entity ? (entity[type] ?? '(default)') : '-'))
    return Object.entries(quotas)
      .toSorted(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, value]) => {
        const known = QUOTAS.find((quota) => quota.key === key)
        return [...names, known?.label ?? key, known?.format(value) ?? value]
      })
  })
  return table([...types.map((type) => type.toUpperCase()), 'QUOTA', 'LIMIT'], rows)
}
