/** Which way a group that has members may move between the classic and the consumer protocol. */
export type MigrationPolicy = 'bidirectional' | 'upgrade' | 'downgrade' | 'disabled'

/** The broker settings that the coordinator follows. */
export interface GroupSettings {
  /** group.initial.rebalance.delay.ms */
  readonly initialRebalanceDelayMs: number
  /** klamm.profile is development. */
  readonly removesDisconnectedMembers: boolean
  /** group.min.session.timeout.ms */
  readonly classicMinSessionTimeoutMs: number
  /** group.max.session.timeout.ms */
  readonly classicMaxSessionTimeoutMs: number
  /** group.max.size */
  readonly classicMaxSize: number
  /** group.consumer.session.timeout.ms */
  readonly consumerSessionTimeoutMs: number
  /** group.consumer.heartbeat.interval.ms */
  readonly consumerHeartbeatIntervalMs: number
  /** group.consumer.max.size */
  readonly consumerMaxSize: number
  /** group.consumer.assignors, by name. The first serves groups whose members name none. */
  readonly consumerAssignors: readonly string[]
  /** group.consumer.migration.policy */
  readonly migrationPolicy: MigrationPolicy
  /** offset.metadata.max.bytes */
  readonly offsetMetadataMaxBytes: number
  /** klamm.group.max.uncommitted.groups. Abandoned joins can make no other kind. */
  readonly maxGroupsWithoutOffsets: number
  /** klamm.offsets.max.bytes */
  readonly maxOffsetBytes: number
  /** offsets.retention.minutes */
  readonly offsetsRetentionMs: number
  /** offsets.retention.check.interval.ms */
  readonly offsetsRetentionCheckIntervalMs: number
}
