import type { Outcome } from '../../controller/decision.js'
import { ErrorCode } from '../../protocol/errors.js'

const MESSAGES = new Map<number, string>([
  [ErrorCode.TOPIC_AUTHORIZATION_FAILED, 'Topic authorization failed.'],
  [ErrorCode.GROUP_AUTHORIZATION_FAILED, 'Group authorization failed.'],
  [ErrorCode.CLUSTER_AUTHORIZATION_FAILED, 'Cluster authorization failed.'],
  [ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED, 'Transactional Id authorization failed.'],
])

/** It names nothing, so it reveals nothing. The broker's log has the operation and the resource. */
export function denial(errorCode: number): Outcome {
  return { errorCode, errorMessage: MESSAGES.get(errorCode) ?? null }
}
