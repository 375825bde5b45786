import type { DeepPartial } from '#dist/protocol/api.js'
import type { FetchRequest, FetchResponse } from '#dist/protocol/generated/fetch.js'
import type { MetadataResponse } from '#dist/protocol/generated/metadata.js'
import type { ProduceRequest, ProduceResponse } from '#dist/protocol/generated/produce.js'
import type { Records } from '#dist/protocol/records.js'
import { randomUuid } from '#dist/protocol/uuid.js'

const NOT_ASKED_FOR = -(2 ** 31)

function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index))
}

export function produceRequest(
  topicId: string,
  partitions: number,
  records: Records,
): DeepPartial<ProduceRequest> {
  const partitionData = times(partitions, (index) => ({ index, records }))
  return { acks: -1, timeoutMs: 30_000, topicData: [{ topicId, partitionData }] }
}

export function produceResponse(topicId: string, partitions: number): ProduceResponse {
  const partitionResponses = times(partitions, (index) => ({
    index,
    errorCode: 0,
    baseOffset: 1_000_000,
    logAppendTimeMs: -1,
    logStartOffset: 0,
    recordErrors: [],
    errorMessage: null,
  }))
  return { responses: [{ name: '', topicId, partitionResponses }], throttleTimeMs: 0 }
}

export function fetchRequest(
  topicId: string,
  partitionCount: number,
  fetchOffset: number,
): DeepPartial<FetchRequest> {
  const partitions = times(partitionCount, (partition) => ({
    partition,
    fetchOffset,
    partitionMaxBytes: 1 << 20,
  }))
  return { maxWaitMs: 500, minBytes: 1, topics: [{ topicId, partitions }] }
}

export function fetchResponse(topicId: string, partitionCount: number): FetchResponse {
  const partitions = times(partitionCount, (partitionIndex) => ({
    partitionIndex,
    errorCode: 0,
    highWatermark: 1_000_000,
    lastStableOffset: 1_000_000,
    logStartOffset: 0,
    abortedTransactions: null,
    preferredReadReplica: -1,
    records: { ref: partitionIndex, length: 1 << 20 },
  }))
  const responses = [{ topic: '', topicId, partitions }]
  return { throttleTimeMs: 0, errorCode: 0, sessionId: 0, responses }
}

export function metadataResponse(topicCount: number, partitionsEach: number): MetadataResponse {
  const brokerIds = [1, 2, 3]
  return {
    throttleTimeMs: 0,
    brokers: brokerIds.map((nodeId) => ({
      nodeId,
      host: `broker${nodeId}`,
      port: 9092,
      rack: null,
    })),
    clusterId: randomUuid(),
    controllerId: 1,
    topics: times(topicCount, (topic) => ({
      errorCode: 0,
      name: `topic-${topic}`,
      topicId: randomUuid(),
      isInternal: false,
      partitions: times(partitionsEach, (partitionIndex) => ({
        errorCode: 0,
        partitionIndex,
        leaderId: 1,
        leaderEpoch: 0,
        replicaNodes: brokerIds,
        isrNodes: brokerIds,
        offlineReplicas: [],
      })),
      topicAuthorizedOperations: NOT_ASKED_FOR,
    })),
    clusterAuthorizedOperations: NOT_ASKED_FOR,
    errorCode: 0,
  }
}
