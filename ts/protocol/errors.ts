import { ErrorCode } from './generated/error-code.js'

export { ErrorCode }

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
    super(message)
  }
}

/** For a catch block: anything but an ApiError is a fault in the broker, and is thrown again. */
export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error
  throw error
}
