import { UnknownSettingError } from '../client/admin/setting-names.js'
import {
  ConnectionError,
  isDenial,
  LoginRefused,
  NotFoundError,
  UnreachableError,
} from '../client/errors.js'
import { Interrupted } from './stop-signal.js'

/** Scripts depend on these, so none may change. */
export const ExitCode = {
  OK: 0,
  FAILED: 1,
  USAGE: 2,
  UNREACHABLE: 3,
  NOT_FOUND: 4,
  DEGRADED: 5,
  UNAVAILABLE: 6,
  DENIED: 7,
} as const

/** The command was given flags, arguments or a file that it cannot use. */
export class UsageError extends Error {
  override readonly name = 'UsageError'
}

export function exitCodeOf(error: unknown): number {
  if (error instanceof Interrupted) return error.exitCode
  if (error instanceof UsageError || error instanceof UnknownSettingError) return ExitCode.USAGE
  if (error instanceof NotFoundError) return ExitCode.NOT_FOUND
  if (error instanceof LoginRefused || isDenial(error)) return ExitCode.DENIED
  const isUnreachable = error instanceof ConnectionError || error instanceof UnreachableError
  return isUnreachable ? ExitCode.UNREACHABLE : ExitCode.FAILED
}
