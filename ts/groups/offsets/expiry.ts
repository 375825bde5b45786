import type { Operation } from '../operation.js'
import type { GroupRecord } from '../records/group-record.js'
import type { Group } from '../shard-state.js'
import { subscriptionTest } from './subscribed.js'

/**
 * Tombstones for the group's offsets that have expired (KIP-211, KIP-496). An offset is kept while
 * the group subscribes to its topic. Else it ages from its commit or, in a classic group that has
 * had members, from when the last one left.
 */
export function expiredOffsets(op: Operation, group: Group): GroupRecord[] {
  if (op.state.offsets.of(group.groupId).size === 0) return []
  let emptySinceMs: number | undefined
  if (group.type === 'classic' && group.protocolType !== '') {
    if (group.isEmpty) emptySinceMs = group.stored?.currentStateTimestamp
    else if (group.state !== 'Stable') return []
  }
  const isSubscribed = subscriptionTest(op, group)
  const { wallMs } = op.now
  return op.state.offsets.tombstones(
    group.groupId,
    (topic) => !isSubscribed(topic),
    ({ commitTimestamp, expireTimestamp }, topic, partition) => {
      // The tombstone would also delete what an open transaction has sent.
      if (op.state.offsets.isPending(group.groupId, topic, partition)) return false
      if (expireTimestamp !== -1) return wallMs >= expireTimestamp
      // A tool may commit to a group long after it became empty.
      const sinceMs = Math.max(commitTimestamp, emptySinceMs ?? commitTimestamp)
      return wallMs - sinceMs >= op.settings.offsetsRetentionMs
    },
  )
}
