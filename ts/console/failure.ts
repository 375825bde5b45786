import type { Failure, FailureCode } from './contract.js'

const STATUSES: Readonly<Record<FailureCode, number>> = {
  invalid: 400,
  'login-required': 401,
  'login-failed': 401,
  denied: 403,
  'read-only': 403,
  forbidden: 403,
  'not-found': 404,
  refused: 409,
  'too-large': 413,
  busy: 429,
  unavailable: 503,
  internal: 500,
}

/** Its message is for the user. */
export class ConsoleError extends Error {
  override readonly name = 'ConsoleError'

  constructor(
    readonly code: FailureCode,
    message: string,
  ) {
    super(message)
  }

  get status(): number {
    return STATUSES[this.code]
  }

  toJSON(): Failure {
    return { error: { code: this.code, message: this.message } }
  }
}
