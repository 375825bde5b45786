import type { Group } from '../../../client/admin/groups.js'
import type { ClusterClient } from '../../../client/cluster-client.js'
import { nameOf } from '../../../client/topic-partition.js'
import { AwaitedMembersApi, CONSOLE_API_VERSION } from '../../../protocol/console-apis.js'
import { ConsumerGroupDescribeApi } from '../../../protocol/generated/apis.js'
import type { Assignment } from '../../../protocol/generated/consumer-group-describe.js'
import type { Finding } from '../../contract.js'
import { finding, membersText, partitionsText } from './finding.js'

const CAUSES =
  'A member that is late is busy with its records, or is gone and has not timed out yet.'

/** Names the members that a rebalance waits for. One that has ended meanwhile gives nothing. */
export async function rebalanceFindings(client: ClusterClient, group: Group): Promise<Finding[]> {
  if (group.state === 'Stable' || group.state === 'Empty') return []
  return group.type === 'classic' ? ofClassic(client, group) : ofConsumerGroup(client, group)
}

async function ofClassic(client: ClusterClient, group: Group): Promise<Finding[]> {
  const { groupId, state } = group
  const { memberIds, count } = await client.retrying(async () => {
    const coordinator = await client.coordinator('group', groupId)
    return coordinator.send(AwaitedMembersApi, { groupId }, { version: CONSOLE_API_VERSION })
  })
  if (count === 0) return []
  const members = group.members.filter(({ memberId }) => memberIds.includes(memberId))
  const who = members.length === 0 ? 'a new client' : membersText(members, count)
  const step = state === 'CompletingRebalance' ? 'send the assignment, as leader' : 'join'
  const message = `The rebalance waits for ${who} to ${step}. ${CAUSES}`
  return [finding('rebalance-waits', message, { members })]
}

/** A partition goes to its next owner only once the last has given it up. */
async function ofConsumerGroup(client: ClusterClient, group: Group): Promise<Finding[]> {
  const { groupId } = group
  const { groups } = await client.retrying(async () => {
    const coordinator = await client.coordinator('group', groupId)
    return coordinator.send(ConsumerGroupDescribeApi, { groupIds: [groupId] })
  })
  const [described] = groups
  if (described === undefined) return []
  const states = described.members.map(
    ({ memberId, memberEpoch, assignment, targetAssignment }) => {
      const target = new Set(partitionsIn(targetAssignment).map(nameOf))
      const surplus = partitionsIn(assignment).filter((one) => !target.has(nameOf(one)))
      return { memberId, surplus, isBehind: memberEpoch < described.assignmentEpoch }
    },
  )
  const holders = states.filter(({ surplus }) => surplus.length > 0)
  const awaited = holders.length > 0 ? holders : states.filter(({ isBehind }) => isBehind)
  const ids = new Set(awaited.map(({ memberId }) => memberId))
  const members = group.members.filter(({ memberId }) => ids.has(memberId))
  if (members.length === 0) return []
  const partitions = holders.flatMap(({ surplus }) => surplus)
  const step = holders.length > 0 ? `give up ${partitionsText(partitions)}` : 'send a heartbeat'
  const message = `The rebalance waits for ${membersText(members)} to ${step}. ${CAUSES}`
  return [finding('rebalance-waits', message, { members, partitions })]
}

function partitionsIn({ topicPartitions }: Assignment) {
  return topicPartitions.flatMap(({ topicName: topic, partitions }) => {
    return partitions.map((partition) => ({ topic, partition }))
  })
}
