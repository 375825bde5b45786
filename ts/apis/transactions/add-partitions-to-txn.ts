import type { MetadataImage } from '../../metadata/image.js'
import { isInternalTopic } from '../../metadata/topic-name.js'
import { AclOperation, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import type {
  AddPartitionsToTxnRequest,
  AddPartitionsToTxnResponse,
  AddPartitionsToTxnResult,
  AddPartitionsToTxnTransaction,
} from '../../protocol/generated/add-partitions-to-txn.js'
import { AddPartitionsToTxnApi } from '../../protocol/generated/apis.js'
import { partitionsByTopic, type Verdict, verdictOf } from '../../transactions/runtime/verdict.js'
import { isFromBroker } from '../access/brokers.js'
import type { Caller } from '../access/caller.js'
import type { ApiHandler } from '../handler.js'

/** From here on a partition's leader asks, for many transactions at once (KIP-890). */
const FIRST_BROKER_VERSION = 4

export const addPartitionsToTxnHandler: ApiHandler<
  AddPartitionsToTxnRequest,
  AddPartitionsToTxnResponse
> = {
  api: AddPartitionsToTxnApi,
  access: {
    judge(request, caller) {
      if (caller.version >= FIRST_BROKER_VERSION) {
        if (caller.mayOnCluster(AclOperation.CLUSTER_ACTION)) return undefined
        return { refusal: responseOf([], ErrorCode.CLUSTER_AUTHORIZATION_FAILED) }
      }
      const transaction = onlyTransaction(request)
      const codeOf = denialOf(transaction, caller)
      return codeOf && { refusal: responseOf([resultOf(transaction, codeOf)]) }
    },
  },
  async handle(request, exchange, broker) {
    const { version } = exchange
    const isBatched = version >= FIRST_BROKER_VERSION
    // Held Produce requests wait for this, and their bytes must not keep it out.
    if (isBatched && isFromBroker(exchange, broker)) exchange.prioritize()
    const asked = isBatched ? request.transactions : [onlyTransaction(request)]
    // The internal topics are denied to clients even where there is no authorizer.
    const denial = isBatched
      ? undefined
      : topicDenialOf(request.v3AndBelowTopics, broker.metadata.image, () => true)
    if (denial) return exchange.respond(responseOf(asked.map((each) => resultOf(each, denial))))
    exchange.park()
    const add = async (transaction: AddPartitionsToTxnTransaction) =>
      resultOf(
        transaction,
        verdictOf(await broker.transactions.addPartitions(transaction, version)),
      )
    exchange.respond(responseOf(await Promise.all(asked.map(add))))
  },
}

function denialOf(
  { transactionalId, topics }: AddPartitionsToTxnTransaction,
  caller: Caller,
): Verdict | undefined {
  if (!caller.may(AclOperation.WRITE, ResourceType.TRANSACTIONAL_ID, transactionalId)) {
    return () => ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED
  }
  return topicDenialOf(topics, caller.image, (name) => caller.mayOnTopic(AclOperation.WRITE, name))
}

/** One topic that is denied keeps all the others out of the transaction. */
function topicDenialOf(
  topics: AddPartitionsToTxnTransaction['topics'],
  image: MetadataImage,
  mayWrite: (name: string) => boolean,
): Verdict | undefined {
  const names = topics.filter(({ partitions }) => partitions.length > 0).map(({ name }) => name)
  const denied = new Set(names.filter((name) => isInternalTopic(name) || !mayWrite(name)))
  if (denied.size === 0) return undefined
  return (name, index) => {
    if (denied.has(name)) return ErrorCode.TOPIC_AUTHORIZATION_FAILED
    const exists = image.topicByName(name)?.partitions[index] !== undefined
    return exists ? ErrorCode.OPERATION_NOT_ATTEMPTED : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
  }
}

function responseOf(
  results: AddPartitionsToTxnResult[],
  errorCode: number = ErrorCode.NONE,
): AddPartitionsToTxnResponse {
  return {
    throttleTimeMs: 0,
    errorCode,
    resultsByTransaction: results,
    resultsByTopicV3AndBelow: results[0]?.topicResults ?? [],
  }
}

function onlyTransaction(request: AddPartitionsToTxnRequest): AddPartitionsToTxnTransaction {
  return {
    transactionalId: request.v3AndBelowTransactionalId,
    producerId: request.v3AndBelowProducerId,
    producerEpoch: request.v3AndBelowProducerEpoch,
    topics: request.v3AndBelowTopics,
    verifyOnly: false,
    coordinatorEpoch: -1,
  }
}

function resultOf(
  transaction: AddPartitionsToTxnTransaction,
  codeOf: Verdict,
): AddPartitionsToTxnResult {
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
