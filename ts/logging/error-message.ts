import { isNativeError } from 'node:util/types'

/** Whatever was thrown, as an Error. Under Jest, Node's own errors are of another realm. */
export function toError(thrown: unknown): Error {
  return thrown instanceof Error || isNativeError(thrown) ? thrown : new Error(String(thrown))
}

/** The message of whatever was thrown. */
export function messageOf(thrown: unknown): string {
  return toError(thrown).message
}
