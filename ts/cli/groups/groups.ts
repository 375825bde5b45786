import { measureLag, type PartitionLag } from '../../client/admin/group-offsets.js'
import * as Admin from '../../client/admin/groups.js'
import type { ClusterClient } from '../../client/cluster-client.js'
import { fields, orDash, runsOf } from '../cells.js'
import type { ClientFlags } from '../client-command.js'
import * as Deletion from '../deletion.js'
import { printNote, printResult, table } from '../output.js'

export type DeleteFlags = ClientFlags & Deletion.DeleteFlags

export async function list(client: ClusterClient, flags: ClientFlags): Promise<void> {
  const { groups, isComplete } = await Admin.listGroups(client)
  const rows = groups.map((one) => [one.groupId, one.type, one.state, one.coordinator].map(orDash))
  printResult(flags, { groups, isComplete }, table(['GROUP', 'TYPE', 'STATE', 'COORDINATOR'], rows))
  if (!isComplete)
    printNote('Groups may be missing: a partition of __consumer_offsets has no leader.')
}

export async function describe(
  client: ClusterClient,
  groupId: string,
  flags: ClientFlags,
): Promise<void> {
  const group = await Admin.existingGroup(client, groupId)
  const { lag, partitions } = await measureLag(client, group)
  const isPartial = lag !== null && partitions.some(mayHideLag)
  printResult(flags, { ...group, lag, partitions }, [
    ...fields({
      Group: groupId,
      Type: group.type,
      Protocol: group.protocolType,
      State: group.state,
      Assignor: group.assignor,
      Members: group.members.length,
      Lag: isPartial ? `at least ${lag}` : lag,
    }),
    ...(group.members.length > 0 ? ['', ...memberTable(group.members)] : []),
    ...(partitions.length > 0 ? ['', ...partitionTable(partitions)] : []),
  ])
}

export function remove(
  client: ClusterClient,
  groupIds: readonly string[],
  flags: DeleteFlags,
): Promise<void> {
  const groups: Deletion.Deletable<Admin.Group> = {
    noun: 'group',
    contents: 'offsets',
    async find(groupId) {
      const group = await Admin.findGroup(client, groupId)
      if (group?.members.length) throw Admin.groupInUse(groupId)
      return group
    },
    missing: (groupId) => Admin.noGroup(client, groupId),
    delete: ({ groupId }) => Admin.deleteGroup(client, groupId),
  }
  return Deletion.deleteAll(groups, groupIds, flags)
}

function mayHideLag({ lag, startOffset, endOffset }: PartitionLag): boolean {
  return endOffset === null || (lag === null && endOffset !== startOffset)
}

function memberTable(members: readonly Admin.Member[]): string[] {
  const rows = members.map(({ memberId, instanceId, clientId, host, assignment }) => {
    const held = assignment.map(({ topic, partitions }) => `${topic}:${runsOf(partitions)}`)
    return [memberId, instanceId, clientId, host, held.join(' ')].map(orDash)
  })
  return table(['MEMBER', 'INSTANCE', 'CLIENT', 'HOST', 'ASSIGNMENT'], rows)
}

function partitionTable(partitions: readonly PartitionLag[]): string[] {
  const rows = partitions.map((one) =>
    [
      one.topic,
      one.partition,
      one.committedOffset,
      one.startOffset,
      one.endOffset,
      one.lag,
      one.memberId,
    ].map(orDash),
  )
  return table(['TOPIC', 'PARTITION', 'COMMITTED', 'START', 'END', 'LAG', 'MEMBER'], rows)
}
