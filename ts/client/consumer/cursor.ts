import type { StoredRecord } from '../../native/record-batches.js'

/** How far one partition has been read. It moves only past records that the sink has taken. */
export interface Cursor {
  readonly partition: number
  offset: number
  /** Of the batch before `offset`, or -1. */
  leaderEpoch: number
  /** Reading stops here. It may be Infinity. */
  endOffset: number
}

export interface ConsumedRecord extends StoredRecord {
  readonly partition: number
  readonly hasLogAppendTime: boolean
}

export function isAtEnd({ offset, endOffset }: Cursor): boolean {
  return offset >= endOffset
}
