// Why a group is not moving, from what its user could ask the brokers too.
import type { PartitionLag } from '../../../client/admin/group-offsets.js'
import type { Group } from '../../../client/admin/groups.js'
import type { ClusterClient } from '../../../client/cluster-client.js'
import { partitionsOf } from '../../../client/cluster/partitions.js'
import { byTopic, nameOf } from '../../../client/topic-partition.js'
import { CONSUMER_PROTOCOL_TYPE } from '../../../protocol/consumer-protocol.js'
import type { Finding } from '../../contract.js'
import { finding, membersText, partitionsText } from './finding.js'
import { rebalanceFindings } from './rebalance.js'
import { transactionFindings } from './transactions.js'

export async function findingsOf(
  client: ClusterClient,
  group: Group,
  partitions: readonly PartitionLag[],
): Promise<Finding[]> {
  const asked = await Promise.all([
    rebalanceFindings(client, group),
    offlineFindings(client, partitions),
    transactionFindings(client, partitions),
  ])
  return [...memberFindings(group), ...asked.flat()]
}

function memberFindings({ members, state, protocolType }: Group): Finding[] {
  if (members.length === 0) {
    const message =
      'The group has no members. Its consumers have stopped or have not joined, or they choose ' +
      'their partitions themselves.'
    return [finding('no-members', message)]
  }
  if (state !== 'Stable' || protocolType !== CONSUMER_PROTOCOL_TYPE) return []
  const idle = members.filter(({ assignment }) => {
    return assignment.every(({ partitions }) => partitions.length === 0)
  })
  if (idle.length === 0) return []
  const count = members
    .flatMap(({ assignment }) => assignment)
    .flatMap((one) => one.partitions).length
  const message = `${idleCause(members.length, count)} Without a partition: ${membersText(idle)}.`
  return [finding('idle-members', message, { members: idle })]
}

function idleCause(members: number, partitions: number): string {
  if (partitions === 0)
    return 'No member has a partition. The topics that they ask for may not exist.'
  if (members <= partitions)
    return 'The assignor has left members out, as range does on small topics.'
  return (
    `The group has more members (${members}) than partitions (${partitions}), and only one member ` +
    'reads a partition. Add partitions, or run fewer members.'
  )
}

/** A partition also lacks an end if its topic is gone, or hidden from this user. */
async function offlineFindings(client: ClusterClient, partitions: readonly PartitionLag[]) {
  const endless = partitions.filter(({ endOffset }) => endOffset === null)
  if (endless.length === 0) return []
  const names = new Set(endless.map(nameOf))
  const metadata = await client.uncheckedMetadata(byTopic(endless).map(([topic]) => topic))
  const offline = partitionsOf(metadata).filter(
    (one) => one.leader === null && names.has(nameOf(one)),
  )
  if (offline.length === 0) return []
  const brokers = [...new Set(offline.flatMap(({ replicas }) => replicas))].toSorted(
    (a, b) => a - b,
  )
  const message =
    `Nobody can read ${partitionsText(offline)}, for want of a leader. The replicas are on ` +
    `broker ${brokers.join(', ')}.`
  return [finding('offline-partition', message, { partitions: offline })]
}
