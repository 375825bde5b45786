/** Whatever was thrown, as an Error. */
export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown))
}

/** The message of whatever was thrown. */
export function messageOf(thrown: unknown): string {
  return toError(thrown).message
}
