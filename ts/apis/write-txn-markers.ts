import { AclOperation } from '../protocol/acl.js'
import { ErrorCode } from '../protocol/errors.js'
import { WriteTxnMarkersApi } from '../protocol/generated/apis.js'
import type {
  WritableTxnMarker,
  WritableTxnMarkerResult,
  WriteTxnMarkersRequest,
  WriteTxnMarkersResponse,
} from '../protocol/generated/write-txn-markers.js'
import type { MarkerWriter } from '../transactions/runtime/marker-writer.js'
import { isFromBroker } from './access/brokers.js'
import type { ApiHandler } from './handler.js'

/** From another broker's coordinator, or from an operator who aborts a hanging transaction. */
export const writeTxnMarkersHandler: ApiHandler<WriteTxnMarkersRequest, WriteTxnMarkersResponse> = {
  api: WriteTxnMarkersApi,
  access: {
    judge: ({ markers }, caller) =>
      caller.hasOnCluster(AclOperation.ALTER) || caller.mayOnCluster(AclOperation.CLUSTER_ACTION)
        ? undefined
        : { refusal: { markers: byProducer(markers.map(refusal)) } },
  },

  async handle(request, exchange, broker) {
    // A held Produce can wait for the last transaction's markers, and its bytes must not keep them out.
    if (isFromBroker(exchange, broker)) exchange.prioritize()
    exchange.park()
    const results = await Promise.all(
      request.markers.map((marker) => write(marker, broker.markers)),
    )
    exchange.respond({ markers: byProducer(results) })
  },
}

function refusal({ producerId, topics }: WritableTxnMarker): WritableTxnMarkerResult {
  const errorCode = ErrorCode.CLUSTER_AUTHORIZATION_FAILED
  return {
    producerId,
    topics: topics.map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, errorCode })),
    })),
  }
}

async function write(
  { topics, transactionResult: isCommit, ...marker }: WritableTxnMarker,
  writer: MarkerWriter,
): Promise<WritableTxnMarkerResult> {
  const targets = topics.map(({ name, topicId, partitionIndexes, leaderEpochs }) => ({
    name,
    topicId,
    leaderEpochs,
    partitions: partitionIndexes,
  }))
  return {
    producerId: marker.producerId,
    topics: await writer.write({ ...marker, isCommit }, targets),
  }
}

/** Clients index the answer by producer, topic and partition. As in Kafka, the last code counts. */
function byProducer(results: readonly WritableTxnMarkerResult[]): WritableTxnMarkerResult[] {
  const producers = new Map<bigint, Map<string, Map<number, number>>>()
  for (const { producerId, topics } of results) {
    const ofProducer = producers.get(producerId) ?? new Map<string, Map<number, number>>()
    for (const { name, partitions } of topics) {
      const ofTopic = ofProducer.get(name) ?? new Map<number, number>()
      for (const { partitionIndex, errorCode } of partitions) ofTopic.set(partitionIndex, errorCode)
      if (ofTopic.size > 0) producers.set(producerId, ofProducer.set(name, ofTopic))
    }
  }
  return Array.from(producers, ([producerId, topics]) => ({
    producerId,
    topics: Array.from(topics, ([name, codes]) => ({
      name,
      partitions: Array.from(codes, ([partitionIndex, errorCode]) => ({
        partitionIndex,
        errorCode,
      })),
    })),
  }))
}
