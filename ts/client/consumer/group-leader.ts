import { isDeepStrictEqual } from 'node:util'
import { decodeSubscription, encodeAssignment } from '../../protocol/consumer-protocol.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { JoinGroupResponse } from '../../protocol/generated/join-group.js'
import type { SyncGroupRequestAssignment } from '../../protocol/generated/sync-group.js'
import type { ClusterClient } from '../cluster-client.js'
import { assign, ASSIGNORS } from './assignors.js'

/** Every client reads it. */
const ASSIGNMENT_VERSION = 0

export interface Plan {
  readonly assignments: SyncGroupRequestAssignment[]
  /** Whether a topic has come, gone or grown. Only the leader would notice. */
  isOutdated(): Promise<boolean>
}

/** Deals out the partitions of every topic that some member reads, not only ours. */
export async function planAsLeader(
  client: ClusterClient,
  joined: JoinGroupResponse,
): Promise<Plan> {
  const assignor = ASSIGNORS.get(joined.protocolName ?? '')
  if (assignor === undefined)
    throw new Error('The coordinator chose an assignor that was not offered')
  const members = joined.members.map(({ memberId, metadata }) => {
    return { memberId, topics: [], ownedPartitions: [], ...decodeSubscription(metadata) }
  })
  const topics = [...new Set(members.flatMap((member) => member.topics))]
  const counts = await partitionCounts(client, topics)
  const assignments = [...assign(assignor, members, counts)].map(([memberId, share]) => {
    const assignedPartitions = [...share].map(([topic, partitions]) => ({ topic, partitions }))
    const content = { assignedPartitions, userData: null }
    return { memberId, assignment: encodeAssignment(content, ASSIGNMENT_VERSION) }
  })
  return {
    assignments,
    isOutdated: async () => !isDeepStrictEqual(await partitionCounts(client, topics), counts),
  }
}

async function partitionCounts(
  client: ClusterClient,
  names: readonly string[],
): Promise<Map<string, number>> {
  const { topics } = await client.uncheckedMetadata(names)
  const found = topics.filter(({ errorCode }) => errorCode === ErrorCode.NONE)
  return new Map(found.map(({ name, partitions }) => [name ?? '', partitions.length]))
}
