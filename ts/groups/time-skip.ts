// What becomes of groups when a test lets time pass at once.

import type { Now, Outcome } from '../coordinator/outcome.js'
import { renewSession } from './classic/rebalance.js'
import { awaitMember } from './consumer/fencing.js'
import { sweepAtOnce } from './lifecycle.js'
import type { Operation } from './operation.js'

export interface Skip {
  readonly ms: number
  /** Members that are connected count as having sent their heartbeats. */
  readonly keepsMembers: boolean
}

/**
 * A group with a connected member meets its deadlines at the end, so a consumer that joins again
 * finds its offsets. In any other each deadline comes at its own time, and its offsets age from there.
 */
export function skipTime(
  begin: (now: Now) => Operation,
  now: Now,
  { ms, keepsMembers }: Skip,
): Outcome[] {
  const at = (laterMs: number) =>
    begin({ wallMs: Math.round(now.wallMs + laterMs), monotonicMs: now.monotonicMs + laterMs })
  const end = at(ms)
  const { groups, presence } = end.state
  const live = new Set<object>()
  for (const group of groups.values()) {
    for (const memberId of group.members.keys()) {
      if (!presence.isConnected(group.groupId, memberId)) continue
      live.add(group)
      if (!keepsMembers) continue
      if (group.type === 'classic') renewSession(end, group, group.members.get(memberId)!)
      else awaitMember(end, group, memberId, 'heartbeat')
    }
  }
  const outcomes: Outcome[] = []
  for (let due; (due = end.deadlines.takeDue(end.now.monotonicMs));) {
    const { owner, name, atMs, action } = due
    // The sweep, which follows anyway.
    if (owner === end.state) continue
    const op = at(live.has(owner) ? ms : Math.max(atMs - now.monotonicMs, 0))
    if (!op.attempt(`act on the deadline "${name}"`, () => action(op))) {
      end.after(1, owner, name, action)
    }
    outcomes.push(op.outcome)
  }
  sweepAtOnce(end)
  return [...outcomes, end.outcome]
}
