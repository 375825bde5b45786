import { ErrorCode as codes } from './generated/error-code.js'

/** Not a re-export: that compiles to a getter, which makes every use of this module slow. */
export const ErrorCode = codes

const names = new Map<number, string>(Object.entries(ErrorCode).map(([name, code]) => [code, name]))

export function errorName(code: number): string {
  return names.get(code) ?? `error code ${code}`
}

/** A refusal that reaches the client as an error code. */
export class ApiError extends Error {
  override readonly name = 'ApiError'

  constructor(
    readonly code: number,
    message: string = errorName(code),
  ) {
    // It is an answer, not a fault, and one request can get thousands: a stack would only cost time.
    const { stackTraceLimit } = Error
    Error.stackTraceLimit = 0
    super(message)
    Error.stackTraceLimit = stackTraceLimit
  }
}

export function invalidRequest(reason: string): ApiError {
  return new ApiError(ErrorCode.INVALID_REQUEST, reason)
}

/** For a catch block: anything but an ApiError is a fault in the broker, and is thrown again. */
export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error
  throw error
}
