import { ApiError, ErrorCode, errorName } from '../protocol/errors.js'

/** A broker could not be reached, or gave no usable answer. A request may have taken effect. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError'
}

/** These pass once a failover is over. */
const PASSING_CODES: ReadonlySet<number> = new Set([
  ErrorCode.NOT_CONTROLLER,
  ErrorCode.REQUEST_TIMED_OUT,
  ErrorCode.NETWORK_EXCEPTION,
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
