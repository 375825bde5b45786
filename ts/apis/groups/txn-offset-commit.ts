import { CommitList } from '../../groups/offsets/commit-list.js'
import { coordinatorPartition } from '../../metadata/coordinator-partition.js'
import { GROUP_METADATA_TOPIC } from '../../metadata/topic-name.js'
import type { VerifiedProducer } from '../../native/transactions.js'
import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { TxnOffsetCommitApi } from '../../protocol/generated/apis.js'
import type {
  TxnOffsetCommitRequest,
  TxnOffsetCommitResponse,
} from '../../protocol/generated/txn-offset-commit.js'
import type { ClientSupport } from '../../transactions/runtime/verifier.js'
import { inOrder, onTransactionalId } from '../access/checks.js'
import { autoCreateTopics } from '../auto-create-topics.js'
import type { ApiHandler, BrokerContext } from '../handler.js'
import { commitAccess, failedCommit } from './commit-access.js'
import { operationOf, type Question } from './coordinate.js'

/** Older Java producers fail on COORDINATOR_LOAD_IN_PROGRESS (KAFKA-7296). */
const FIRST_VERSION_WITH_LOAD_ERROR = 2
const FIRST_ABORTABLE_VERSION = 4
/** From here on the request also does the work of AddOffsetsToTxn (KIP-890). */
const FIRST_ADDING_VERSION = 5
const FIRST_VERSION_WITH_TOPIC_IDS = 6

export const txnOffsetCommitHandler: ApiHandler<TxnOffsetCommitRequest, TxnOffsetCommitResponse> = {
  api: TxnOffsetCommitApi,
  access: inOrder(
    onTransactionalId(AclOperation.WRITE, failedCommit),
    commitAccess(FIRST_VERSION_WITH_TOPIC_IDS),
  ),
  async handle(request, exchange, broker) {
    const { version } = exchange
    const byId = version >= FIRST_VERSION_WITH_TOPIC_IDS
    const list = new CommitList(broker.metadata.image, request.topics, byId)
    const refusal = (errorCode: number) => list.answer(() => codeFor(version, errorCode))
    if (list.known.length === 0) return exchange.respond(refusal(ErrorCode.NONE))
    if (request.groupId === '') return exchange.respond(refusal(ErrorCode.INVALID_GROUP_ID))

    exchange.park()
    const producer = await verify(request, version, broker)
    if (typeof producer === 'number') return exchange.respond(refusal(producer))
    const question: Question<TxnOffsetCommitResponse> = {
      ask: (shard, call) => shard.commitTransactionalOffsets(request, producer, call),
      refusal,
    }
    const operation = operationOf(exchange, question, (response) => exchange.respond(response))
    broker.groups.run(request.groupId, operation)
  },
}

/** Asks whether the group's partition of the offsets topic is in the producer's open transaction. */
async function verify(
  { groupId, transactionalId, producerId, producerEpoch }: TxnOffsetCommitRequest,
  version: number,
  broker: BrokerContext,
): Promise<VerifiedProducer | number> {
  const name = GROUP_METADATA_TOPIC
  if (!broker.metadata.image.topicByName(name)) await autoCreateTopics([name], broker)
  const topic = broker.metadata.image.topicByName(name)
  if (!topic) return ErrorCode.COORDINATOR_NOT_AVAILABLE
  const index = coordinatorPartition(groupId, topic.partitions.length)
  const log = broker.replicas.internalLog(name, index)
  if (!log) return ErrorCode.NOT_COORDINATOR

  const verifiedFromOffset = log.logEndOffset
  const coordinatorEpoch = broker.verifier.coordinatorEpochOf(transactionalId)
  const verdict = await broker.verifier.verify({
    transactionalId,
    producerId,
    producerEpoch,
    topics: [{ name, topicId: topic.id, partitions: [index] }],
    client: supportOf(version),
    coordinatorEpoch,
  })
  const errorCode = verdict(name, index)
  if (errorCode !== ErrorCode.NONE) return errorCode
  // In another epoch the log may have been cut, and a marker may lie before that offset.
  if (broker.replicas.internalLog(name, index)?.leaderEpoch !== log.leaderEpoch) {
    return ErrorCode.NOT_COORDINATOR
  }
  const transactionVersion = version >= FIRST_ADDING_VERSION ? 2 : 0
  return { producerId, producerEpoch, verifiedFromOffset, coordinatorEpoch, transactionVersion }
}

function supportOf(version: number): ClientSupport {
  if (version >= FIRST_ADDING_VERSION) return 'implicitAdd'
  return version >= FIRST_ABORTABLE_VERSION ? 'abortable' : 'legacy'
}

/** Not every client retries NETWORK_EXCEPTION, which says that no verdict came. */
function codeFor(version: number, errorCode: number): number {
  const shouldRetry =
    errorCode === ErrorCode.NETWORK_EXCEPTION ||
    errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS
  if (!shouldRetry) return errorCode
  return version >= FIRST_VERSION_WITH_LOAD_ERROR
    ? ErrorCode.COORDINATOR_LOAD_IN_PROGRESS
    : ErrorCode.COORDINATOR_NOT_AVAILABLE
}
