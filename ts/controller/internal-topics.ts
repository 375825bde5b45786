import type { Settings } from '../config/broker-values.js'
import { GROUP_METADATA_TOPIC, TRANSACTION_STATE_TOPIC } from '../metadata/topic-name.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'

/** Unless it is set, the replication factor of an internal topic follows the brokers up to this. */
export const MAX_DEFAULT_INTERNAL_REPLICAS = 3

/** By topic: why its coordinator cannot bear each change. */
const REFUSALS = new Map([
  [
    GROUP_METADATA_TOPIC,
    {
      retention: 'retention would delete offsets that are in use.',
      growth: 'each group is stored: with another, groups would lose their offsets.',
      deletion: 'the offsets of every group and cannot be deleted. Delete the groups instead.',
    },
  ],
  [
    TRANSACTION_STATE_TOPIC,
    {
      retention: 'retention would delete transactions that are open.',
      growth: 'each transaction is stored: with another, open transactions would never end.',
      deletion: 'the state of every transaction and cannot be deleted.',
    },
  ],
])

export function isCoordinatorTopic(name: string): boolean {
  return REFUSALS.has(name)
}

/** Refuses settings under which a coordinator's topic would lose records. Other topics pass. */
export function checkStaysCompacted(name: string, configs: Settings): void {
  const refusals = REFUSALS.get(name)
  const policies = (configs['cleanup.policy'] ?? '').split(',')
  if (!refusals || policies.every((policy) => policy.trim() === 'compact')) return
  throw violation(`${name} must keep cleanup.policy=compact, or ${refusals.retention}`)
}

export function checkMayGrow(name: string): void {
  const refusals = REFUSALS.get(name)
  if (refusals) throw violation(`The partition count of ${name} decides where ${refusals.growth}`)
}

export function checkMayBeDeleted(name: string): void {
  const refusals = REFUSALS.get(name)
  if (refusals) throw violation(`${name} holds ${refusals.deletion}`)
}

function violation(message: string): ApiError {
  return new ApiError(ErrorCode.POLICY_VIOLATION, message)
}
