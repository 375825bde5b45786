// What becomes of groups when a test lets time pass at once.

import type { Now, Outcome } from '../coordinator/outcome.js'
import { renewSession } from './classic/rebalance.js'
import { awaitMember } from './consumer/fencing.js'
import { sweepAtOnce } from './lifecycle.js'
import type { Operation } from './operation.js'

/**
 * A member that is connected would have sent its heartbeats, so its session starts anew. In a group
 * without such a member each deadline comes at its own time, and its offsets age from there.
 */
export function skipTime(begin: (now: Now) => Operation, now: Now, ms: number): Outcome[] {
  const at = (laterMs: number) =>
    begin({ wallMs: Math.round(now.wallMs + laterMs), monotonicMs: now.monotonicMs + laterMs })
  const end = at(ms)
  const { groups, presence } = end.state
  const live = new Set<object>()
  for (const group of groups.values()) {
    for (const memberId of group.members.keys()) {
      if (!presence.isConnected(group.groupId, memberId)) continue
      live.add(group)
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
