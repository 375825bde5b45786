import { ErrorCode } from '../../protocol/errors.js'
import type { AddPartitionsToTxnTopicResult } from '../../protocol/generated/add-partitions-to-txn.js'
import type { AddPartitionsResult } from '../requests.js'
import type { TopicPartitions } from '../transaction.js'

/**
 * Far above a healthy commit. A producer's five requests in flight can wait one after another, and
 * the last is still answered within the 30 s that clients allow.
 */
export const VERIFICATION_TIMEOUT_MS = 5000

/** The coordinator's code for each partition that it was asked about. */
export type Verdict = (topic: string, partition: number) => number

export function verdictOf({ errorCode, missing }: AddPartitionsResult): Verdict {
  const missingByTopic = partitionsByTopic(missing)
  return (topic, partition) => {
    const isMissing = missingByTopic.get(topic)?.has(partition) === true
    if (errorCode === ErrorCode.NONE && isMissing) return ErrorCode.TRANSACTION_ABORTABLE
    const isSkipped = errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION && !isMissing
    return isSkipped ? ErrorCode.OPERATION_NOT_ATTEMPTED : errorCode
  }
}

/** A partition that the answer leaves out has not been verified. */
export function verdictOfResults(results: readonly AddPartitionsToTxnTopicResult[]): Verdict {
  const codes = new Map(
    results.map(({ name, resultsByPartition }) => [
      name,
      new Map(resultsByPartition.map((one) => [one.partitionIndex, one.partitionErrorCode])),
    ]),
  )
  return (topic, partition) => codes.get(topic)?.get(partition) ?? ErrorCode.NETWORK_EXCEPTION
}

/** Has each partition once, and no topic without one, as Kafka's answers do. */
export function partitionsByTopic(topics: readonly TopicPartitions[]): Map<string, Set<number>> {
  const sets = new Map<string, Set<number>>()
  for (const { name, partitions } of topics) {
    for (const index of partitions) sets.set(name, (sets.get(name) ?? new Set<number>()).add(index))
  }
  return sets
}
