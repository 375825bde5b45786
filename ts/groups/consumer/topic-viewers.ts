/** The rights of whoever sent a heartbeat. There is none without an authorizer. */
export interface TopicViewer {
  /** Viewers with the same key have the same rights. */
  readonly key: string
  /** Another object once the ACLs have changed. */
  readonly acls: object
  mayDescribe(topic: string): boolean
}

/**
 * Whose rights decide what each member's regular expression matches. They are not stored, so after
 * a load the first member that is heard stands in for the others until their own heartbeats. A
 * member is told its assignment only in those, so it never learns of a topic by another's rights.
 */
export class TopicViewers {
  readonly #byMember = new Map<string, TopicViewer>()
  #standIn: TopicViewer | undefined
  #acls: object | undefined

  of(memberId: string): TopicViewer | undefined {
    return this.#byMember.get(memberId) ?? this.#standIn
  }

  /** Gives whether any member may now see other topics. */
  set(memberId: string, viewer: TopicViewer): boolean {
    const isNews = this.#byMember.get(memberId)?.key !== viewer.key || this.#acls !== viewer.acls
    this.#byMember.set(memberId, viewer)
    this.#standIn ??= viewer
    this.#acls = viewer.acls
    return isNews
  }

  delete(memberId: string): void {
    this.#byMember.delete(memberId)
  }

  get isRestricted(): boolean {
    return this.#standIn !== undefined
  }
}
