/** A record of an internal topic that this release cannot read. */
export class UnreadableRecordError extends Error {
  override readonly name = 'UnreadableRecordError'
}
