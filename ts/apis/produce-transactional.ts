import type { BatchTransaction } from '../native/transactions.js'
import { AclOperation, ResourceType } from '../protocol/acl.js'
import { ErrorCode, errorName } from '../protocol/errors.js'
import type { AddPartitionsToTxnTopic } from '../protocol/generated/add-partitions-to-txn.js'
import type {
  PartitionProduceData,
  ProduceRequest,
  ProduceResponse,
} from '../protocol/generated/produce.js'
import type { Partition } from '../replication/partition.js'
import { partitionsByTopic, type Verdict } from '../transactions/runtime/verdict.js'
import type { ClientSupport } from '../transactions/runtime/verifier.js'
import { listPartitions } from '../transactions/transaction.js'
import { Caller } from './access/caller.js'
import type { BrokerContext, Exchange } from './handler.js'
import { type Admission, ProduceOperation, recordsOf, type Refused } from './produce-operation.js'
import { forgetRefusal, noteRefusal, overtakesRefused } from './produce-order.js'

const FIRST_VERSION_WITH_ABORTABLE = 11
const FIRST_VERSION_WITH_IMPLICIT_ADD = 12

/** The coordinator has said neither yes nor no. */
const UNDECIDED: ReadonlySet<number> = new Set([
  ErrorCode.CONCURRENT_TRANSACTIONS,
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.NETWORK_EXCEPTION,
  ErrorCode.NOT_COORDINATOR,
  // Another partition of the request is unknown to it.
  ErrorCode.OPERATION_NOT_ATTEMPTED,
])

const NO_VERDICT: Verdict = () => ErrorCode.NETWORK_EXCEPTION

const MIXED_PRODUCERS: Refused = {
  errorCode: ErrorCode.INVALID_PRODUCER_ID_MAPPING,
  message: 'Transactional records contained more than one producer ID',
}
const ID_DENIED: Refused = {
  errorCode: ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
  message: null,
}
const OUT_OF_ORDER: Refused = {
  errorCode: ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
  message: 'An earlier batch of this producer was refused, and has to be sent again first',
}

/** A batch that would open its producer's transaction in a partition. */
interface FirstBatch {
  readonly data: PartitionProduceData
  readonly batch: BatchTransaction
  readonly partition: Partition
  readonly leaderEpoch: number
  /** The log's end before the coordinator was asked. */
  readonly verifiedFromOffset: number
}

/**
 * A Produce with a transactional id. Only the coordinator ends a transaction, so a batch may open
 * one in a partition only if the coordinator knows of it there (KIP-890). Otherwise a write that
 * came after its marker would hold the last stable offset for ever.
 */
export class TransactionalProduce {
  private readonly operation: ProduceOperation
  private readonly client: ClientSupport
  private readonly coordinatorEpoch: number
  private readonly admissions = new Map<PartitionProduceData, Admission>()
  private readonly firstBatches: FirstBatch[] = []
  private producer: BatchTransaction | undefined
  private isMixed = false

  constructor(
    private readonly transactionalId: string,
    private readonly request: ProduceRequest,
    private readonly exchange: Exchange<ProduceResponse>,
    private readonly broker: BrokerContext,
  ) {
    this.operation = new ProduceOperation(request, exchange, broker)
    this.client = supportOf(exchange.version)
    this.coordinatorEpoch = broker.verifier.coordinatorEpochOf(transactionalId)
  }

  start(): void {
    const { operation, admissions, firstBatches, transactionalId, client, coordinatorEpoch } = this
    const { authorizer } = this.broker
    const { connection } = this.exchange
    const [write, type] = [AclOperation.WRITE, ResourceType.TRANSACTIONAL_ID]
    if (authorizer?.permits(connection, write, type, transactionalId) === false) {
      return this.startWithoutId()
    }
    for (const { name, topicId, partitionData } of this.request.topicData) {
      const topic = operation.topic(name, topicId)
      for (const data of partitionData) {
        this.inspect(data, operation.writableLeader(topic, data.index))
      }
    }
    if (this.isMixed) for (const data of admissions.keys()) admissions.set(data, MIXED_PRODUCERS)
    if (this.isMixed || this.producer === undefined || firstBatches.length === 0) {
      return operation.start(admissions)
    }
    const { producerId, producerEpoch } = this.producer
    const topics = topicsOf(firstBatches)
    const question = {
      transactionalId,
      producerId,
      producerEpoch,
      topics,
      client,
      coordinatorEpoch,
    }
    const proceed = (verdict: Verdict) => {
      for (const first of firstBatches) admissions.set(first.data, this.admit(first, verdict))
      operation.start(admissions)
    }
    this.exchange.hold(this.broker.verifier.verify(question), proceed, NO_VERDICT)
  }

  /** As in Kafka, it is a batch's own flag that needs the right on the id. */
  private startWithoutId(): void {
    const { operation, exchange, broker } = this
    const batches = this.request.topicData.flatMap(({ partitionData }) => partitionData)
    if (!batches.some((data) => exchange.isTransactional(recordsOf(data)))) return operation.start()
    // For the line in the log.
    const caller = new Caller(exchange, broker)
    caller.may(AclOperation.WRITE, ResourceType.TRANSACTIONAL_ID, this.transactionalId)
    operation.start(new Map(batches.map((data) => [data, ID_DENIED])))
  }

  private inspect(data: PartitionProduceData, partition: Partition | number): void {
    // It stays refused even if it becomes writable during the wait: nobody has asked about it.
    if (typeof partition === 'number') {
      return void this.admissions.set(data, { errorCode: partition, message: null })
    }
    const { leaderEpoch, logEndOffset } = partition
    // An open transaction is as good as one that was verified just now.
    const verification = {
      verifiedFromOffset: logEndOffset,
      coordinatorEpoch: this.coordinatorEpoch,
      transactionVersion: 0,
    }
    this.admissions.set(data, { partition, leaderEpoch, verification })
    const batch = partition.log.transactionOf(this.operation, recordsOf(data))
    if (batch === null || !batch.isTransactional) return
    const { producerId, producerEpoch } = (this.producer ??= batch)
    this.isMixed ||= batch.producerId !== producerId || batch.producerEpoch !== producerEpoch
    if (batch.isOpen) return forgetRefusal(partition, batch)
    this.firstBatches.push({
      data,
      batch,
      partition,
      leaderEpoch,
      verifiedFromOffset: logEndOffset,
    })
  }

  private admit(first: FirstBatch, verdict: Verdict): Admission {
    const { batch, partition, leaderEpoch, verifiedFromOffset } = first
    const { connection } = this.exchange
    const errorCode = verdict(partition.name.topic, partition.index)
    if (errorCode !== ErrorCode.NONE) {
      if (UNDECIDED.has(errorCode)) noteRefusal(connection, partition, batch)
      return refusalOf(errorCode, this.client)
    }
    if (overtakesRefused(connection, partition, batch)) return OUT_OF_ORDER
    forgetRefusal(partition, batch)
    const transactionVersion = this.client === 'implicitAdd' ? 2 : 0
    const { coordinatorEpoch } = this
    return {
      partition,
      leaderEpoch,
      verification: { verifiedFromOffset, coordinatorEpoch, transactionVersion },
      onUnverified: () => noteRefusal(connection, partition, batch),
    }
  }
}

function supportOf(version: number): ClientSupport {
  if (version >= FIRST_VERSION_WITH_IMPLICIT_ADD) return 'implicitAdd'
  return version >= FIRST_VERSION_WITH_ABORTABLE ? 'abortable' : 'legacy'
}

function topicsOf(batches: readonly FirstBatch[]): AddPartitionsToTxnTopic[] {
  const each = batches.map(({ partition }) => ({
    name: partition.name.topic,
    partitions: [partition.index],
  }))
  const ids = new Map(batches.map(({ partition }) => [partition.name.topic, partition.topicId]))
  return listPartitions({ partitions: partitionsByTopic(each) }).map(({ name, partitions }) => ({
    name,
    topicId: ids.get(name)!,
    partitions,
  }))
}

function refusalOf(errorCode: number, client: ClientSupport): Refused {
  if (errorCode === ErrorCode.INVALID_TXN_STATE) {
    return { errorCode, message: 'Partition was not added to the transaction' }
  }
  const isKnownToClient =
    errorCode === ErrorCode.CONCURRENT_TRANSACTIONS && client === 'implicitAdd'
  if (isKnownToClient || !UNDECIDED.has(errorCode)) return { errorCode, message: null }
  // Kafka's choice: every producer retries on it, and none refreshes its metadata first.
  return {
    errorCode: ErrorCode.NOT_ENOUGH_REPLICAS,
    message: `Unable to verify the partition has been added to the transaction. Underlying error: ${errorName(errorCode)}`,
  }
}
