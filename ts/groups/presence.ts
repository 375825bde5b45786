import type { Group } from './shard-state.js'

/** What groups know of a connection. */
export interface Line {
  readonly isOpen: boolean
  /** The client has closed it, and has had its time to come back on another. */
  isAbandoned: boolean
  /** A member has spoken on it. */
  hasMember: boolean
}

/** A client has one or a few connections to its coordinator. */
const MAX_LINES_PER_MEMBER = 8
const MIN_MEMBERS_TO_PRUNE = 64

/** The connections of a shard's members, pending ones included. Not durable. */
export class Presence {
  /** By group and member. By id, since a group that changes its protocol is a new object. */
  readonly #lines = new Map<string, Map<string, Line[]>>()
  #count = 0
  #pruneAtCount = MIN_MEMBERS_TO_PRUNE

  constructor(private readonly groups: ReadonlyMap<string, Group>) {}

  /** Does nothing for an id that the group does not have. */
  note(groupId: string, memberId: string, line: Line): void {
    if (!this.#exists(groupId, memberId)) return
    line.hasMember = true
    let members = this.#lines.get(groupId)
    if (!members) this.#lines.set(groupId, (members = new Map()))
    const lines = members.get(memberId)
    if (lines?.includes(line)) return
    const open = lines?.filter(({ isOpen }) => isOpen) ?? []
    members.set(memberId, [...open, line].slice(-MAX_LINES_PER_MEMBER))
    if (!lines && ++this.#count >= this.#pruneAtCount) this.#prune()
  }

  /** False also for a member that has not spoken since the shard was loaded. */
  isConnected(groupId: string, memberId: string): boolean {
    return (
      this.#lines
        .get(groupId)
        ?.get(memberId)
        ?.some(({ isOpen }) => isOpen) === true
    )
  }

  hasAbandonedAll(groupId: string, memberId: string): boolean {
    const lines = this.#lines.get(groupId)?.get(memberId)
    return lines?.every(({ isAbandoned }) => isAbandoned) === true
  }

  #exists(groupId: string, memberId: string): boolean {
    const group = this.groups.get(groupId)
    if (!group) return false
    return (
      group.members.has(memberId) ||
      (group.type === 'classic' && group.pendingMembers.has(memberId))
    )
  }

  #prune(): void {
    for (const [groupId, members] of this.#lines) {
      for (const memberId of members.keys()) {
        if (!this.#exists(groupId, memberId) && members.delete(memberId)) this.#count--
      }
      if (members.size === 0) this.#lines.delete(groupId)
    }
    this.#pruneAtCount = Math.max(2 * this.#count, MIN_MEMBERS_TO_PRUNE)
  }
}
