import { UnknownSettingError } from '../../client/admin/setting-names.js'
import {
  isDenial,
  isPassing,
  LoginRefused,
  NotFoundError,
  UnreachableError,
} from '../../client/errors.js'
import { RecordRefused } from '../../client/producer/refusals.js'
import { ApiError } from '../../protocol/errors.js'
import type { FailureCode } from '../contract.js'
import { ConsoleError } from '../failure.js'

/** What the user is told of an error. Undefined for one that is a fault of the console's. */
export function explain(error: unknown): ConsoleError | undefined {
  if (error instanceof ConsoleError) return error
  if (error instanceof LoginRefused) {
    return new ConsoleError('login-required', 'The broker no longer takes this login.')
  }
  if (!(error instanceof Error)) return undefined
  const code = codeOf(error)
  return code && new ConsoleError(code, error.message)
}

function codeOf(error: Error): FailureCode | undefined {
  if (error instanceof NotFoundError) return 'not-found'
  if (error instanceof UnknownSettingError) return 'invalid'
  if (isDenial(error)) return 'denied'
  if (isPassing(error) || error instanceof UnreachableError) return 'unavailable'
  // The client throws a plain Error with a sentence for its user, and a bug throws a TypeError.
  const isRefusal = error instanceof ApiError || error instanceof RecordRefused
  return isRefusal || error.constructor === Error ? 'refused' : undefined
}
