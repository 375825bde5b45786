// A consumer group's session timeout and heartbeat interval: its own, or else the broker's.

import { HEARTBEAT_INTERVAL, SESSION_TIMEOUT } from '../../config/group-config.js'
import type { Operation } from '../operation.js'

const FALLBACK_HEARTBEATS_PER_SESSION = 3

export function sessionTimeoutOf(op: Operation, groupId: string): number {
  const own = op.image.groupConfigs.get(groupId)?.configs[SESSION_TIMEOUT]
  return own === undefined ? op.settings.consumerSessionTimeoutMs : Number(own)
}

export function heartbeatIntervalOf(op: Operation, groupId: string): number {
  const overrides = op.image.groupConfigs.get(groupId)?.configs
  if (overrides === undefined) return op.settings.consumerHeartbeatIntervalMs
  const ms = Number(overrides[HEARTBEAT_INTERVAL] ?? op.settings.consumerHeartbeatIntervalMs)
  const sessionMs = sessionTimeoutOf(op, groupId)
  // The group's settings were checked against the controller's defaults, and this broker's may differ.
  return ms < sessionMs ? ms : Math.ceil(sessionMs / FALLBACK_HEARTBEATS_PER_SESSION)
}
