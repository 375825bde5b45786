import { ErrorCode } from '../../protocol/errors.js'
import type {
  AddPartitionsToTxnRequest,
  AddPartitionsToTxnResponse,
  AddPartitionsToTxnResult,
  AddPartitionsToTxnTransaction,
} from '../../protocol/generated/add-partitions-to-txn.js'
import { AddPartitionsToTxnApi } from '../../protocol/generated/apis.js'
import type { TransactionCoordinator } from '../../transactions/runtime/transaction-coordinator.js'
import { partitionsByTopic, verdictOf } from '../../transactions/runtime/verdict.js'
import type { ApiHandler } from '../handler.js'

/** From here on a partition's leader asks, for many transactions at once (KIP-890). */
const FIRST_BROKER_VERSION = 4

export const addPartitionsToTxnHandler: ApiHandler<
  AddPartitionsToTxnRequest,
  AddPartitionsToTxnResponse
> = {
  api: AddPartitionsToTxnApi,
  async handle(request, exchange, { config, transactions }) {
    const { version, connection } = exchange
    const isFromBroker = version >= FIRST_BROKER_VERSION
    // Held Produce requests wait for this, and their bytes must not keep it out.
    if (isFromBroker && connection.listenerName === config.interBrokerListenerName)
      exchange.prioritize()
    exchange.park()
    const asked = isFromBroker ? request.transactions : [onlyTransaction(request)]
    const results = await Promise.all(asked.map((each) => add(each, version, transactions)))
    exchange.respond({
      throttleTimeMs: 0,
      errorCode: ErrorCode.NONE,
      resultsByTransaction: results,
      resultsByTopicV3AndBelow: results[0]?.topicResults ?? [],
    })
  },
}

function onlyTransaction(request: AddPartitionsToTxnRequest): AddPartitionsToTxnTransaction {
  return {
    transactionalId: request.v3AndBelowTransactionalId,
    producerId: request.v3AndBelowProducerId,
    producerEpoch: request.v3AndBelowProducerEpoch,
    topics: request.v3AndBelowTopics,
    verifyOnly: false,
  }
}

async function add(
  transaction: AddPartitionsToTxnTransaction,
  version: number,
  coordinator: TransactionCoordinator,
): Promise<AddPartitionsToTxnResult> {
  const codeOf = verdictOf(await coordinator.addPartitions(transaction, version))
  return {
    transactionalId: transaction.transactionalId,
    topicResults: Array.from(partitionsByTopic(transaction.topics), ([name, indexes]) => ({
      name,
      resultsByPartition: Array.from(indexes, (partitionIndex) => ({
        partitionIndex,
        partitionErrorCode: codeOf(name, partitionIndex),
      })),
    })),
  }
}
