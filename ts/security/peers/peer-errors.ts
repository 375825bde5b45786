import { ErrorCode, errorName } from '../../protocol/errors.js'

export const DENIAL_CURE = 'Give both the same users, SASL mechanism and trusted CAs.'

export const CLUSTER_RIGHTS_CURE =
  'add its principal to super.users on every broker, or allow it ClusterAction on the cluster'

/** Another broker's error code, for a log. A follower without cluster rights gets the topic's error. */
export function peerErrorText(errorCode: number): string {
  const isDenial =
    errorCode === ErrorCode.CLUSTER_AUTHORIZATION_FAILED ||
    errorCode === ErrorCode.TOPIC_AUTHORIZATION_FAILED
  return isDenial
    ? `${errorName(errorCode)}, as this broker lacks cluster rights: ${CLUSTER_RIGHTS_CURE}`
    : errorName(errorCode)
}
