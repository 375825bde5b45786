import { ApiError } from '../protocol/errors.js'
import { MalformedMessageError } from '../protocol/reader.js'

/** A record of an internal topic that this release cannot read. */
export class UnreadableRecordError extends Error {
  override readonly name = 'UnreadableRecordError'
}

export function fromNewerRelease(finding: string): UnreadableRecordError {
  return new UnreadableRecordError(`${finding}; a newer release wrote it, so upgrade Klamm`)
}

/** For a catch block around the decoding of a record. Any other error stays as it is. */
export function asUnreadable(cause: unknown): unknown {
  if (!(cause instanceof MalformedMessageError)) return cause
  return new UnreadableRecordError(`a record is damaged: ${cause.message}`, { cause })
}

/** A refusal that the operator is told of, since most answers have no room for its message. */
export class LimitError extends ApiError {}
