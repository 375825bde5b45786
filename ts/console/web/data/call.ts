// The one way to the server.

import type { Failure, FailureCode, RequestOf, ResponseOf, RouteName } from '../../contract.js'
import { Store } from './store.js'

/** Longer than any wait of the server's own, so it ends only calls to a broker that is stuck. */
const ANSWER_TIMEOUT_MS = 45_000

export type ProblemCode = FailureCode | 'unreachable'

export class Problem extends Error {
  readonly code: ProblemCode

  constructor(code: ProblemCode, message: string) {
    super(message)
    this.code = code
  }

  static from(error: unknown): Problem {
    if (error instanceof Problem) return error
    return new Problem('internal', error instanceof Error ? error.message : String(error))
  }

  /** The same call may well work in a moment. */
  get isPassing(): boolean {
    return this.code === 'unreachable' || this.code === 'unavailable' || this.code === 'busy'
  }
}

/** By the last call that ended. */
export const isReachable = new Store(true)

/** Counts the times that the user has changed, or been found to be logged out. */
export const sessionChanges = new Store(0)

export function noteSessionChange(): void {
  sessionChanges.set(sessionChanges.value + 1)
}

/** Rejects with a `Problem`, unless `signal` has ended it. */
export async function call<Name extends RouteName>(
  name: Name,
  request: RequestOf<Name>,
  signal?: AbortSignal,
): Promise<ResponseOf<Name>> {
  const timeout = AbortSignal.timeout(ANSWER_TIMEOUT_MS)
  let response: Response
  let body: ResponseOf<Name> & Partial<Failure>
  try {
    response = await fetch(`api/${name}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify(request),
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    })
    // A proxy answers for a broker that has gone away, but not in JSON.
    body = await response.json()
  } catch {
    signal?.throwIfAborted()
    isReachable.set(false)
    throw new Problem('unreachable', 'The broker does not answer.')
  }
  isReachable.set(true)
  if (response.ok) return body
  const { code = 'internal', message = `HTTP status ${response.status}` } = body.error ?? {}
  if (code === 'login-required') noteSessionChange()
  throw new Problem(code, message)
}
