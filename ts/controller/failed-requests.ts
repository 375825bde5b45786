// Answers to requests that fail as a whole, with the error on each of their parts.

import type { Outcome } from './decision.js'
import type { RequestOf, ResponseOf } from './messages.js'

/** Version 0 has no error for the whole request. */
export function failedElections(
  request: RequestOf<'electLeaders'>,
  failure: Outcome,
): ResponseOf<'electLeaders'> {
  return {
    throttleTimeMs: 0,
    errorCode: failure.errorCode,
    replicaElectionResults: (request.topicPartitions ?? []).map(({ topic, partitions }) => ({
      topic,
      partitionResult: partitions.map((partitionId) => ({ partitionId, ...failure })),
    })),
  }
}

export function failedReassignments(
  request: RequestOf<'alterPartitionReassignments'>,
  failure: Outcome,
): ResponseOf<'alterPartitionReassignments'> {
  return {
    throttleTimeMs: 0,
    allowReplicationFactorChange: request.allowReplicationFactorChange,
    ...failure,
    responses: request.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, ...failure })),
    })),
  }
}
