import type { Member } from '../../../client/admin/groups.js'
import { nameOf, type TopicPartition } from '../../../client/topic-partition.js'
import { quoted } from '../../../logging/printable.js'
import type { Finding } from '../../contract.js'

export const SUBJECTS_MAX = 20
const NAMED_MAX = 3

interface Subjects {
  readonly members?: readonly Member[]
  readonly partitions?: readonly TopicPartition[]
  readonly transactionalId?: string | null
}

export function finding(
  kind: Finding['kind'],
  message: string,
  { members = [], partitions = [], transactionalId = null }: Subjects = {},
): Finding {
  return {
    kind,
    message,
    memberIds: members.slice(0, SUBJECTS_MAX).map(({ memberId }) => memberId),
    partitions: partitions
      .slice(0, SUBJECTS_MAX)
      .map(({ topic, partition }) => ({ topic, partition })),
    transactionalId,
  }
}

export function membersText(members: readonly Member[], count = members.length): string {
  const names = members.slice(0, NAMED_MAX).map(({ memberId, instanceId, clientId, host }) => {
    return `${quoted(instanceId ?? memberId)} (client ${quoted(clientId)} at ${host})`
  })
  return listText(names, count)
}

export function partitionsText(partitions: readonly TopicPartition[]): string {
  return listText(partitions.slice(0, NAMED_MAX).map(nameOf), partitions.length)
}

function listText(names: readonly string[], count: number): string {
  const all = count > names.length ? [...names, `${count - names.length} more`] : names
  return all.length < 2 ? all.join('') : `${all.slice(0, -1).join(', ')} and ${all.at(-1)}`
}
