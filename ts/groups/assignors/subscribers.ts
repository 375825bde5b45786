import type { AssignorMember } from './assignor.js'

/** By code unit, so that the order is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b)
}

/** The subscribers of each topic that exists and has any. They keep the order of `members`. */
export function subscribersByTopic<Member extends Pick<AssignorMember, 'topicIds'>>(
  members: readonly Member[],
  partitionCounts: ReadonlyMap<string, number>,
): Map<string, Member[]> {
  const byTopic = new Map<string, Member[]>()
  for (const member of members) {
    for (const topicId of member.topicIds) {
      const subscribers = byTopic.get(topicId)
      if (subscribers) subscribers.push(member)
      else if (partitionCounts.has(topicId)) byTopic.set(topicId, [member])
    }
  }
  return byTopic
}
