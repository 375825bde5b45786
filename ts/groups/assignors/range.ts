import type { Assignor, AssignorMember } from './assignor.js'
import { compareText, subscribersByTopic } from './subscribers.js'

/**
 * Cuts each topic into one run of partitions a subscriber. Topics with the same subscribers and
 * partition count are cut alike, so that a member can join them partition by partition.
 */
export const rangeAssignor: Assignor = {
  name: 'range',

  assign(members, partitionCounts) {
    const targets = new Map(
      members.map(({ memberId }) => [memberId, new Map<string, Set<number>>()]),
    )
    const byTopic = subscribersByTopic(members.toSorted(comparePlaces), partitionCounts)
    for (const [topicId, subscribers] of byTopic) {
      const count = partitionCounts.get(topicId)!
      let next = 0
      for (let place = 0; next < count; place++) {
        const end = next + Math.ceil((count - next) / (subscribers.length - place))
        const run = new Set<number>()
        while (next < end) run.add(next++)
        targets.get(subscribers[place]!.memberId)!.set(topicId, run)
      }
    }
    return targets
  },
}

/** Static members come first, by instance id: one that returns under a new id keeps its place. */
function comparePlaces(a: AssignorMember, b: AssignorMember): number {
  if (a.instanceId !== null && b.instanceId !== null) return compareText(a.instanceId, b.instanceId)
  if (a.instanceId === null && b.instanceId === null) return compareText(a.memberId, b.memberId)
  return a.instanceId === null ? 1 : -1
}
