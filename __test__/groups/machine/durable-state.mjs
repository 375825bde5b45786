// What must be the same in a live shard and in one that has replayed its log.

import { metadataFor } from '#dist/groups/classic/protocols.js'

export function durableState({ state }) {
  const groups = new Map()
  for (const [groupId, group] of state.groups) {
    const offsets = new Map(
      Array.from(state.offsets.of(groupId), ([topic, partitions]) => [topic, new Map(partitions)]),
    )
    if (group.type === 'consumer') groups.set(groupId, { offsets, ...consumerGroup(group) })
    else if (group.stored || offsets.size > 0)
      groups.set(groupId, { offsets, ...classicGroup(group) })
  }
  return groups
}

/** A group at rest is read from its working fields, so that those are held to the record too. */
function classicGroup(group) {
  const { stored } = group
  if (!stored || group.state.endsWith('Rebalance')) return { stored: byMemberId(stored) }
  return {
    stored: byMemberId({
      protocolType: group.protocolType,
      generation: group.generationId,
      protocol: group.protocolName,
      leader: group.leaderId,
      currentStateTimestamp: stored.currentStateTimestamp,
      members: Array.from(group.members.values(), (member) => ({
        memberId: member.memberId,
        groupInstanceId: member.instanceId,
        clientId: member.clientId,
        clientHost: member.clientHost,
        rebalanceTimeout: member.rebalanceTimeoutMs,
        sessionTimeout: member.sessionTimeoutMs,
        subscription: metadataFor(member.protocols, group.protocolName),
        assignment: member.assignment,
      })),
    }),
  }
}

function byMemberId(value) {
  return value && { ...value, members: new Map(value.members.map((each) => [each.memberId, each])) }
}

function consumerGroup(group) {
  const members = Array.from(group.members, ([memberId, metadata]) => {
    const assignment = group.assignmentOf(memberId)
    const owners = [...assignment.assigned, ...assignment.revoking].flatMap(([topicId, held]) =>
      Array.from(held.keys(), (partition) => group.ownerOf(topicId, partition)),
    )
    return [memberId, { metadata, assignment, owners, target: group.targetOf(memberId) }]
  })
  return {
    epochs: [group.groupEpoch, group.assignmentEpoch, group.metadataHash],
    members: new Map(members),
    staticMembers: new Map(group.staticMembers),
    counts: [group.metadataBytes, group.classicSupport.memberCount, group.preferredAssignor],
  }
}

/** As the cleaner leaves a log: up to `end`, only the last record of each key. */
export function compacted(log, { end = log.length, keepTombstones = false } = {}) {
  const last = new Map(log.slice(0, end).map(({ key }, i) => [key.toString('latin1'), i]))
  return log.filter(
    ({ key, value }, i) =>
      i >= end || (last.get(key.toString('latin1')) === i && (keepTombstones || value !== null)),
  )
}
