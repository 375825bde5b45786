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

/** These pass once a failover is over. */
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
