/** A record of the offsets topic that this release cannot read. */
export class UnreadableRecordError extends Error {
  override readonly name = 'UnreadableRecordError'
}
