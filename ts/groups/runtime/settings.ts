import type { BrokerConfig } from '../../config/broker-config.js'
import type { GroupSettings } from '../group-settings.js'

export function groupSettingsOf(config: BrokerConfig): GroupSettings {
  return {
    initialRebalanceDelayMs: config.get('group.initial.rebalance.delay.ms'),
    removesDisconnectedMembers: config.get('klamm.profile') === 'development',
    classicMinSessionTimeoutMs: config.get('group.min.session.timeout.ms'),
    classicMaxSessionTimeoutMs: config.get('group.max.session.timeout.ms'),
    classicMaxSize: config.get('group.max.size'),
    consumerSessionTimeoutMs: config.get('group.consumer.session.timeout.ms'),
    consumerHeartbeatIntervalMs: config.get('group.consumer.heartbeat.interval.ms'),
    consumerMaxSize: config.get('group.consumer.max.size'),
    consumerAssignors: config.get('group.consumer.assignors'),
    migrationPolicy: config.get('group.consumer.migration.policy'),
    offsetMetadataMaxBytes: config.get('offset.metadata.max.bytes'),
    maxGroupsWithoutOffsets: config.get('klamm.group.max.uncommitted.groups'),
    maxOffsetBytes: config.get('klamm.offsets.max.bytes'),
    offsetsRetentionMs: config.get('offsets.retention.minutes') * 60_000,
    offsetsRetentionCheckIntervalMs: config.get('offsets.retention.check.interval.ms'),
  }
}
