import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { PartitionProduceResponse } from '../../protocol/generated/produce.js'
import { reasonOf } from '../errors.js'
import type { PartitionQueue } from './partition-queue.js'

/** A broker will never take this record. */
export class RecordRefused extends Error {
  override readonly name = 'RecordRefused'

  constructor(
    readonly ordinal: number,
    message: string,
  ) {
    super(message)
  }
}

/** Kafka sends these without a message, or with one that does not help. */
const EXPLANATIONS = new Map<number, string>([
  [ErrorCode.NOT_ENOUGH_REPLICAS, 'fewer replicas are in sync than min.insync.replicas'],
  [ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, 'it has lost records that it had acknowledged'],
])

export function isTooLarge(errorCode: number): boolean {
  return errorCode === ErrorCode.MESSAGE_TOO_LARGE || errorCode === ErrorCode.RECORD_LIST_TOO_LARGE
}

/** Why the queue's batch was not taken. It names a record where one is to blame. */
export function refusalOf(
  topic: string,
  { partition, records }: PartitionQueue,
  { errorCode, errorMessage, recordErrors: [fault] }: PartitionProduceResponse,
): Error {
  const blamed = records[fault?.batchIndex ?? 0]
  const reason = EXPLANATIONS.get(errorCode) ?? reasonOf({ errorCode, errorMessage }, 'Write')
  if (blamed !== undefined && isTooLarge(errorCode)) {
    const limit = errorCode === ErrorCode.MESSAGE_TOO_LARGE ? 'max.message.bytes' : 'segment.bytes'
    return new RecordRefused(blamed.ordinal, `The record is larger than the topic's ${limit}`)
  }
  if (blamed !== undefined && fault !== undefined) {
    return new RecordRefused(blamed.ordinal, fault.batchIndexErrorMessage ?? reason)
  }
  return new ApiError(errorCode, `Cannot write to ${topic}-${partition}: ${reason}`)
}
