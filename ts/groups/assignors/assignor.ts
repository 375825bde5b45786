/** Partition indexes by topic id. No topic has an empty set. */
export type Assignment = ReadonlyMap<string, ReadonlySet<number>>

export interface AssignorMember {
  readonly memberId: string
  /** Null unless the member is static. */
  readonly instanceId: string | null
  /** Ids of the topics that it subscribes to. Those without a partition count are ignored. */
  readonly topicIds: ReadonlySet<string>
  /** Its last target. It may name topics and partitions that are gone or no longer subscribed. */
  readonly assignment: Assignment
}

/** A server-side assignor of KIP-848. Its result does not depend on the order of its input. */
export interface Assignor {
  readonly name: string
  /**
   * Gives every member's new target by member id. Each partition of a subscribed topic goes to
   * exactly one of its subscribers. `partitionCounts` is by topic id.
   */
  assign(
    members: readonly AssignorMember[],
    partitionCounts: ReadonlyMap<string, number>,
  ): Map<string, Assignment>
}
