import { ApiError, ErrorCode, errorName } from '../protocol/errors.js'

/** A broker could not be reached, or gave no usable answer. A request may have taken effect. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError'
}

/** The addresses are wrong or nothing runs there, so waiting would not help. */
export class UnreachableError extends Error {
  override readonly name = 'UnreachableError'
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
])

export function isPassing(error: unknown): boolean {
  if (error instanceof ApiError) return PASSING_CODES.has(error.code)
  return error instanceof ConnectionError
}

export interface Verdict {
  readonly errorCode: number
  readonly errorMessage?: string | null
}

/** Throws an ApiError that starts with `failure`, such as "Cannot move orders-0". */
export function check({ errorCode, errorMessage }: Verdict, failure: string): void {
  if (errorCode === ErrorCode.NONE) return
  throw new ApiError(errorCode, `${failure}: ${errorMessage || errorName(errorCode)}`)
}

/** `check` for the answer of a broker that metadata named as a partition's leader. */
export function checkLeader(verdict: Verdict, failure: string): void {
  // Either the leader or the broker that named it is behind, which passes.
  if (verdict.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
    throw new ApiError(ErrorCode.LEADER_NOT_AVAILABLE, `${failure}: its leader lacks it.`)
  }
  check(verdict, failure)
}
