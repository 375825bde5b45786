import type { Settings } from '../config/broker-values.js'
import { GROUP_METADATA_TOPIC } from '../metadata/topic-name.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'

/** Unless it is set, the replication factor of an internal topic follows the brokers up to this. */
export const MAX_DEFAULT_INTERNAL_REPLICAS = 3

/** Refuses settings under which the offsets topic would lose commits. Other topics pass. */
export function checkOffsetsTopicConfigs(name: string, configs: Settings): void {
  if (name !== GROUP_METADATA_TOPIC) return
  const policies = (configs['cleanup.policy'] ?? '').split(',')
  if (policies.every((policy) => policy.trim() === 'compact')) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `${name} must keep cleanup.policy=compact, or retention would delete offsets that are in use.`,
  )
}
