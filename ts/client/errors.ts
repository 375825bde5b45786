import { ApiError, ErrorCode, errorName } from '../protocol/errors.js'

/** A broker could not be reached, or gave no usable answer. A request may have taken effect. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError'
}

/** The addresses are wrong or nothing runs there, so waiting would not help. */
export class UnreachableError extends Error {
  override readonly name = 'UnreachableError'
}

/** The listener wants another login, or a better one. Another try would only fill its log. */
export class LoginRefused extends Error {
  override readonly name = 'LoginRefused'
}

/** The cluster has no such topic, partition, group or broker. */
export class NotFoundError extends Error {
  override readonly name = 'NotFoundError'
}

/** These pass once a failover, or a transaction, is over. */
const PASSING_CODES: ReadonlySet<number> = new Set([
  ErrorCode.NOT_CONTROLLER,
  ErrorCode.REQUEST_TIMED_OUT,
  ErrorCode.NETWORK_EXCEPTION,
  ErrorCode.LEADER_NOT_AVAILABLE,
  ErrorCode.NOT_LEADER_OR_FOLLOWER,
  ErrorCode.FENCED_LEADER_EPOCH,
  ErrorCode.UNKNOWN_LEADER_EPOCH,
  ErrorCode.OFFSET_NOT_AVAILABLE,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.UNSTABLE_OFFSET_COMMIT,
  ErrorCode.THROTTLING_QUOTA_EXCEEDED,
])

export function isPassing(error: unknown): boolean {
  if (error instanceof ApiError) return PASSING_CODES.has(error.code)
  return error instanceof ConnectionError
}

export interface Verdict {
  readonly errorCode: number
  readonly errorMessage?: string | null
}

/** An operation of an ACL, as `klamm acls` spells it. */
export type Right =
  | 'Read'
  | 'Write'
  | 'Create'
  | 'Delete'
  | 'Alter'
  | 'Describe'
  | 'DescribeConfigs'
  | 'AlterConfigs'

const DENIED_RESOURCES = new Map<number, string>([
  [ErrorCode.TOPIC_AUTHORIZATION_FAILED, 'topic'],
  [ErrorCode.GROUP_AUTHORIZATION_FAILED, 'group'],
  [ErrorCode.CLUSTER_AUTHORIZATION_FAILED, 'cluster'],
  [ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED, 'transactional id'],
])

export function isDenial(error: unknown): error is ApiError {
  return error instanceof ApiError && DENIED_RESOURCES.has(error.code)
}

/** For a step that a user with few rights can do without. */
export function unlessDenied<Result>(step: Promise<Result>): Promise<Result | undefined> {
  return step.catch((error: unknown) => {
    if (isDenial(error)) return undefined
    throw error
  })
}

/** A broker's own words do not say which right it missed. */
export function reasonOf({ errorCode, errorMessage }: Verdict, right: Right): string {
  const resource = DENIED_RESOURCES.get(errorCode)
  if (resource === undefined) return errorMessage || errorName(errorCode)
  return `this user lacks the right ${right} on the ${resource}, which "klamm acls add" grants`
}

/** Throws an ApiError that starts with `failure`, such as "Cannot move orders-0". */
export function check(verdict: Verdict, failure: string, right: Right = 'Describe'): void {
  if (verdict.errorCode === ErrorCode.NONE) return
  throw new ApiError(verdict.errorCode, `${failure}: ${reasonOf(verdict, right)}`)
}

/** `check` for the answer of a broker that metadata named as a partition's leader. */
export function checkLeader(verdict: Verdict, failure: string, right?: Right): void {
  // Either the leader or the broker that named it is behind, which passes.
  if (verdict.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
    throw new ApiError(ErrorCode.LEADER_NOT_AVAILABLE, `${failure}: its leader lacks it.`)
  }
  check(verdict, failure, right)
}
