// What must be the same in a live shard and in one that has replayed its log.

import { metadataFor } from '#dist/groups/classic/protocols.js'

export function durableState({ state }) {
  const groups = new Map()
  for (const [groupId, group] of state.groups) {
    const offsets = {
      committed: copyOf(state.offsets.of(groupId), (offset) => offset),
      pending: copyOf(state.offsets.pendingOf(groupId), (all) => all.map((each) => ({ ...each }))),
    }
    if (group.type === 'consumer') groups.set(groupId, { offsets, ...consumerGroup(group) })
    else if (group.stored || state.offsets.hasAny(groupId))
      groups.set(groupId, { offsets, ...classicGroup(group) })
  }
  return groups
}

function copyOf(byPartition, copy) {
  const entries = [...byPartition].flatMap(([topic, partitions]) =>
    Array.from(partitions, ([index, value]) => [`${topic}-${index}`, copy(value)]),
  )
  return new Map(entries)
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

/**
 * As the cleaner leaves a log: up to `end` or the first open transaction, only the last record of
 * each key that is not aborted, and the markers that still end something.
 */
export function compacted(log, { end = log.length, keepTombstones = false } = {}) {
  const markerOf = markersOf(log)
  const firstOpen = log.findIndex((entry) => entry.producerId && !markerOf.get(entry))
  const clean = log.slice(0, firstOpen < 0 ? end : Math.min(end, firstOpen))
  const last = new Map(
    clean
      .filter((entry) => entry.key && (markerOf.get(entry)?.marker.isCommit ?? true))
      .map((entry) => [entry.key.toString('latin1'), entry]),
  )
  const records = [...last.values()].filter(({ value }) => keepTombstones || value !== null)
  const kept = new Set([...records, ...records.map((entry) => markerOf.get(entry))])
  return log.filter((entry, i) => i >= clean.length || kept.has(entry))
}

/** The marker that ends each record's transaction. */
function markersOf(log) {
  const next = new Map()
  const markers = new Map()
  for (const entry of log.toReversed()) {
    if (entry.marker) next.set(entry.marker.producerId, entry)
    else if (entry.producerId) markers.set(entry, next.get(entry.producerId))
  }
  return markers
}
