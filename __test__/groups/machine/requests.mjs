// Requests to the group "g", as they are after decoding. A test names only the fields that matter.

import { decodeAssignment, encodeAssignment } from '#dist/protocol/consumer-protocol.js'
import { encodeToScratch } from '#dist/protocol/versioned.js'
import { errorName } from '#dist/protocol/errors.js'
import { ConsumerProtocolSubscriptionFormat } from '#dist/protocol/generated/consumer-protocol.js'
import { ZERO_UUID } from '#dist/protocol/uuid.js'

export const SESSION_MS = 10_000
export const REBALANCE_MS = 60_000

export const errorOf = ({ errorCode }) => errorName(errorCode)

const byTopic = (partitions) =>
  Object.entries(partitions).map(([topic, indexes]) => ({ topic, partitions: indexes }))

/** `owned`, like an assignment, is partition lists by topic name. */
export function subscription(topics = ['orders'], owned = {}) {
  const fields = { topics, userData: null, generationId: -1, rackId: null }
  const message = { ...fields, ownedPartitions: byTopic(owned) }
  const metadata = Buffer.from(encodeToScratch(3, ConsumerProtocolSubscriptionFormat, 3, message))
  return [{ name: 'sticky', metadata }]
}

export function assignmentBytes(partitions, userData = null) {
  return encodeAssignment({ assignedPartitions: byTopic(partitions), userData }, 3)
}

export function assignmentOf({ assignment }) {
  const topics = assignment.length === 0 ? [] : decodeAssignment(assignment).assignedPartitions
  return Object.fromEntries(topics.map(({ topic, partitions }) => [topic, partitions]))
}

const MEMBER = { groupId: 'g', memberId: '', groupInstanceId: null }

/** Gives the token, since the answer may come later. */
export function join(coordinator, { version = 9, clientId, onResponse, ...fields } = {}) {
  const request = {
    ...MEMBER,
    sessionTimeoutMs: SESSION_MS,
    rebalanceTimeoutMs: version === 0 ? -1 : REBALANCE_MS,
    protocolType: 'consumer',
    protocols: subscription(),
    reason: null,
    ...fields,
  }
  return coordinator.call('joinGroup', request, { version, clientId, onResponse })
}

/** Both steps of a dynamic member's first join. The token also has the `memberId`. */
export function joinAnew(coordinator, fields = {}) {
  const { memberId } = join(coordinator, fields).response
  return Object.assign(join(coordinator, { ...fields, memberId }), { memberId })
}

/** Gives the token. `member` is a join's response, and `assignments` has bytes by member id. */
export function sync(coordinator, member, { assignments = {}, onResponse, ...fields } = {}) {
  const request = {
    ...identityOf(member),
    protocolType: null,
    protocolName: null,
    assignments: Object.entries(assignments).map(([memberId, assignment]) => ({
      memberId,
      assignment,
    })),
    ...fields,
  }
  return coordinator.call('syncGroup', request, { version: 5, onResponse })
}

export function heartbeat(coordinator, member, { onResponse, ...fields } = {}) {
  const request = { ...identityOf(member), ...fields }
  return coordinator.call('heartbeat', request, { version: 4, onResponse }).response
}

function identityOf({ memberId, generationId, groupInstanceId = null }) {
  return { ...MEMBER, memberId, generationId, groupInstanceId }
}

export function leave(coordinator, identities, { version = 5, groupId = 'g' } = {}) {
  const members = identities.map(({ memberId = '', groupInstanceId = null }) => ({
    memberId,
    groupInstanceId,
    reason: null,
  }))
  const request =
    version >= 3
      ? { groupId, memberId: '', members }
      : { groupId, memberId: members[0].memberId, members: [] }
  return coordinator.call('leaveGroup', request, { version }).response
}

/** A stable classic group. Member i, the leader first, joins with `fields[i]` and gets partition i. */
export function stableGroup(coordinator, fields = [{}, {}]) {
  const first = fields.map((each) => (each.groupInstanceId ? join : joinAnew)(coordinator, each))
  const { memberId } = first[0].response
  const leader = fields.length > 1 ? join(coordinator, { ...fields[0], memberId }) : first[0]
  const members = first.with(0, leader).map(({ response }, i) => ({
    ...response,
    groupInstanceId: fields[i].groupInstanceId ?? null,
  }))
  const assignments = Object.fromEntries(
    members.map((member, i) => [member.memberId, assignmentBytes({ orders: [i] })]),
  )
  for (const member of members) sync(coordinator, member, { assignments })
  return members
}

/** ConsumerGroupHeartbeat. `owned` is partition lists by topic name. */
export function beat(coordinator, { memberId, memberEpoch }, options = {}) {
  const { version = 1, owned, onResponse, ...fields } = options
  const request = {
    groupId: 'g',
    memberId,
    memberEpoch,
    instanceId: null,
    rackId: null,
    rebalanceTimeoutMs: -1,
    subscribedTopicNames: null,
    subscribedTopicRegex: null,
    serverAssignor: null,
    topicPartitions: owned
      ? byTopic(owned).map(({ topic, partitions }) => ({
          topicId: coordinator.topicId(topic),
          partitions,
        }))
      : null,
    ...fields,
  }
  return coordinator.call('consumerGroupHeartbeat', request, { version, onResponse }).response
}

/** What a member of KIP-848 sends when it joins, and after a request has failed. */
export const FULL = {
  rebalanceTimeoutMs: REBALANCE_MS,
  subscribedTopicNames: ['orders'],
  owned: {},
}

export function enter(coordinator, memberId, fields = {}) {
  return beat(coordinator, { memberId, memberEpoch: 0 }, { ...FULL, ...fields })
}

/** The assignment in a ConsumerGroupHeartbeat response, by topic name. */
export function partitionsOf(coordinator, { assignment }) {
  return Object.fromEntries(
    assignment.topicPartitions.map(({ topicId, partitions }) => [
      coordinator.image.topicById(topicId).name,
      partitions,
    ]),
  )
}

/**
 * Commits one offset to each of `partitions`, and gives the names of their errors. With `producerId`
 * it is a TxnOffsetCommit.
 */
export function commit(coordinator, member = {}, options = {}) {
  const { producerId, version = producerId ? 5 : 9, ...given } = options
  const { topic = 'orders', topicId = ZERO_UUID, partitions = [0], ...rest } = given
  const { offset = 1, leaderEpoch = -1, metadata = '', onResponse, ...fields } = rest
  const request = {
    ...MEMBER,
    memberId: member.memberId ?? '',
    groupInstanceId: member.groupInstanceId ?? null,
    generationIdOrMemberEpoch: member.generationId ?? member.memberEpoch ?? -1,
    retentionTimeMs: -1,
    topics: [
      {
        name: version >= (producerId ? 6 : 10) ? '' : topic,
        topicId,
        partitions: partitions.map((partitionIndex) => ({
          partitionIndex,
          committedOffset: offset,
          committedLeaderEpoch: leaderEpoch,
          committedMetadata: metadata,
        })),
      },
    ],
    ...fields,
  }
  const method = producerId ? 'commitTransactionalOffsets' : 'commitOffsets'
  const producer = producerId && { producerId }
  const { response } = coordinator.call(method, request, { version, producer, onResponse })
  return response?.topics.flatMap((each) => each.partitions.map(errorOf))
}

/** Writes a marker. Gives the error's code. */
export function endTransaction(coordinator, producerId, isCommit, { onResponse } = {}) {
  return coordinator.call('completeTransaction', { producerId, isCommit }, { onResponse }).response
}

export function fetchOffsets(coordinator, { version = 9, ...fields } = {}) {
  const request = { groupId: 'g', memberId: null, memberEpoch: -1, topics: null, ...fields }
  return coordinator.call('fetchOffsets', request, { version }).response
}

/** All of the group's offsets, by "topic-partition". */
export function offsetsOf(coordinator, groupId = 'g') {
  return Object.fromEntries(
    fetchOffsets(coordinator, { groupId }).topics.flatMap(({ name, partitions }) =>
      partitions.map((each) => [`${name}-${each.partitionIndex}`, each.committedOffset]),
    ),
  )
}

export function list(coordinator, filters = {}) {
  const request = { statesFilter: [], typesFilter: [], ...filters }
  return coordinator.call('listGroups', request, { version: 5 }).response
}

export function describe(coordinator, { groupId = 'g', version = 6 } = {}) {
  return coordinator.call('describeGroup', groupId, { version }).response
}

export function describeConsumers(coordinator, groupId = 'g') {
  return coordinator.call('describeConsumerGroup', groupId, { version: 1 }).response
}
