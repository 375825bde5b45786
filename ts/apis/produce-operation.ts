import type { AppendResult } from '../native/job-result.js'
import type { AppendSource } from '../native/native-log.js'
import type { Verification } from '../native/transactions.js'
import { AclOperation } from '../protocol/acl.js'
import { ErrorCode, errorName } from '../protocol/errors.js'
import { ACKS_ALL } from '../protocol/field-values.js'
import type {
  NodeEndpoint,
  PartitionProduceData,
  PartitionProduceResponse,
  ProduceRequest,
  ProduceResponse,
  TopicProduceData,
  TopicProduceResponse,
} from '../protocol/generated/produce.js'
import type { RecordsRef } from '../protocol/records.js'
import {
  DelayedProduce,
  isAcknowledgeable,
  type UnacknowledgedBatch,
} from '../replication/delayed-produce.js'
import type { Partition } from '../replication/partition.js'
import type { LocalTopic } from '../replication/local-topic.js'
import { reachTopic } from './access/reach-topic.js'
import { isAlone, isCurrentEpoch, refreshImage } from './fresh-image.js'
import type { BrokerContext, Exchange } from './handler.js'
import { LeaderHints } from './leader-hints.js'

const FIRST_VERSION_WITH_STORAGE_ERROR = 4
const FIRST_VERSION_WITH_ZSTD = 7
const FIRST_VERSION_WITH_LEADER_HINT = 10
const FIRST_VERSION_WITH_TOPIC_IDS = 13
const ACKS_NONE = 0
const ACKS_LEADER = 1
/** Further refused batches get only their code, so that an answer stays near its request's size. */
const MAX_EXPLAINED_FAILURES = 100
/** The refusals of a log that a limit can cause. The last is for too many open transactions. */
const LIMIT_ERRORS: ReadonlySet<number> = new Set([
  ErrorCode.MESSAGE_TOO_LARGE,
  ErrorCode.INVALID_RECORD,
  ErrorCode.NOT_ENOUGH_REPLICAS,
])
const NO_RECORDS: RecordsRef = { ref: 0, length: 0 }

export interface Refused {
  readonly errorCode: number
  readonly message: string | null
}

export interface Admitted {
  readonly partition: Partition
  /** An offset means nothing in a later epoch, since the log may have been truncated between. */
  readonly leaderEpoch: number
  readonly verification: Verification
  /** The log has seen a later coordinator than the one that was asked. */
  readonly onUnverified?: () => void
}

interface OutOfOrderBatch {
  readonly partition: Partition
  readonly leaderEpoch: number
  readonly response: PartitionProduceResponse
}

/** What was decided of a batch before its append. */
export type Admission = Refused | Admitted

export function recordsOf({ records }: PartitionProduceData): RecordsRef {
  return records !== null && 'ref' in records ? records : NO_RECORDS
}

/** Appends the batches of one Produce request, and answers it. */
export class ProduceOperation implements AppendSource {
  readonly frame: number
  readonly zstdAllowed: boolean
  private responses: TopicProduceResponse[] = []
  /** Appends that have not ended, plus one until all have begun. */
  private unfinished = 1
  private explained = 0
  private isMisdirected = false
  private unacknowledged: UnacknowledgedBatch[] | undefined
  private outOfOrder: OutOfOrderBatch[] | undefined
  private admissions: ReadonlyMap<PartitionProduceData, Admission> | undefined

  constructor(
    private readonly request: ProduceRequest,
    private readonly exchange: Exchange<ProduceResponse>,
    private readonly broker: BrokerContext,
  ) {
    this.frame = exchange.frame
    this.zstdAllowed = exchange.version >= FIRST_VERSION_WITH_ZSTD
  }

  start(admissions?: ReadonlyMap<PartitionProduceData, Admission>): void {
    this.admissions = admissions
    const { topicData } = this.request
    const topics = topicData.every(hasPartitions) ? topicData : topicData.filter(hasPartitions)
    this.responses = topics.map((data) => this.appendTopic(data))
    this.finishOne()
  }

  topic(name: string, topicId: string): LocalTopic | number {
    const { version, connection } = this.exchange
    const byId = version >= FIRST_VERSION_WITH_TOPIC_IDS
    return reachTopic(this.broker, connection, AclOperation.WRITE, byId ? topicId : name, byId)
  }

  writableLeader(topic: LocalTopic | number, index: number): Partition | number {
    if (typeof topic === 'number') return topic
    const { acks } = this.request
    const partition = topic.leader(index)
    if (partition === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) return partition
    if (acks < ACKS_ALL || acks > ACKS_LEADER) return ErrorCode.INVALID_REQUIRED_ACKS
    if (topic.image.isInternal) return ErrorCode.INVALID_TOPIC_EXCEPTION
    if (typeof partition === 'number') return partition
    return acks === ACKS_ALL && !partition.hasMinIsr ? ErrorCode.NOT_ENOUGH_REPLICAS : partition
  }

  private appendTopic({ name, topicId, partitionData }: TopicProduceData): TopicProduceResponse {
    const topic = this.topic(name, topicId)
    const partitionResponses = partitionData.map((data) => this.appendPartition(topic, data))
    return { name, topicId, partitionResponses }
  }

  private appendPartition(
    topic: LocalTopic | number,
    data: PartitionProduceData,
  ): PartitionProduceResponse {
    const { index } = data
    const response: PartitionProduceResponse = {
      index,
      errorCode: ErrorCode.NONE,
      baseOffset: -1,
      logAppendTimeMs: -1,
      logStartOffset: -1,
      recordErrors: [],
      errorMessage: null,
    }
    const partition = this.writableLeader(topic, index)
    const admission = this.admissions?.get(data)
    if (admission !== undefined && 'errorCode' in admission) {
      this.fail(response, admission.errorCode)
      if (this.explained++ < MAX_EXPLAINED_FAILURES) response.errorMessage = admission.message
    } else if (typeof partition === 'number') {
      this.fail(response, partition)
    } else if (admission !== undefined && hasMoved(admission, partition)) {
      this.fail(response, ErrorCode.NOT_LEADER_OR_FOLLOWER)
    } else {
      const { leaderEpoch } = partition
      const done = (result: AppendResult) => {
        if (result.errorCode !== ErrorCode.TRANSACTION_COORDINATOR_FENCED) {
          this.noteAppend(response, partition, leaderEpoch, result)
        } else {
          // As for any verification that decides nothing: every producer tries again.
          this.fail(response, ErrorCode.NOT_ENOUGH_REPLICAS)
          admission?.onUnverified?.()
        }
        this.finishOne()
      }
      this.unfinished++
      partition.append(this, recordsOf(data), done, admission?.verification)
    }
    return response
  }

  private noteAppend(
    response: PartitionProduceResponse,
    partition: Partition,
    leaderEpoch: number,
    result: AppendResult,
  ): void {
    // The log has taken a new role while the batch was queued. A producer names no epoch.
    if (result.errorCode === ErrorCode.FENCED_LEADER_EPOCH) {
      return this.fail(response, ErrorCode.NOT_LEADER_OR_FOLLOWER)
    }
    if (result.errorCode !== ErrorCode.NONE) {
      this.fail(response, result.errorCode)
      response.logStartOffset = partition.logStartOffset
      if (result.errorCode === ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER && !isAlone(this.broker)) {
        this.outOfOrder ??= []
        this.outOfOrder.push({ partition, leaderEpoch, response })
      }
      if (this.explained++ >= MAX_EXPLAINED_FAILURES) return
      const { message, recordErrors } = result.failure()
      response.recordErrors = recordErrors
      response.errorMessage = message
      if (LIMIT_ERRORS.has(result.errorCode)) {
        const { topic } = partition.name
        this.broker.logger.warn(
          { topic, partition: partition.index, cause: message },
          'Refused a batch',
        )
      }
      return
    }
    const { lastOffset } = result
    const { acks } = this.request
    response.baseOffset = result.baseOffset
    response.logAppendTimeMs = result.logAppendTimeMs
    response.logStartOffset = result.logStartOffset
    if (acks === ACKS_NONE) return
    if (partition.leaderEpoch === leaderEpoch && isAcknowledgeable(partition, lastOffset, acks))
      return
    const fail = (errorCode: number) => this.fail(response, errorCode)
    this.unacknowledged ??= []
    const { failedSyncs } = partition
    this.unacknowledged.push({ partition, leaderEpoch, failedSyncs, lastOffset, acks, fail })
  }

  private fail(response: PartitionProduceResponse, errorCode: number): void {
    const unknownToClient =
      errorCode === ErrorCode.KAFKA_STORAGE_ERROR &&
      this.exchange.version < FIRST_VERSION_WITH_STORAGE_ERROR
    response.errorCode = unknownToClient ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode
    this.isMisdirected ||= errorCode === ErrorCode.NOT_LEADER_OR_FOLLOWER
    response.baseOffset = -1
    response.logAppendTimeMs = -1
  }

  private finishOne(): void {
    if (--this.unfinished > 0) return
    if (this.unacknowledged === undefined) return this.answer()
    const { acks, timeoutMs } = this.request
    this.exchange.park()
    // The timeout is for replication. As in Kafka, acks=1 waits for the disk however long it takes.
    new DelayedProduce(this.unacknowledged, () => this.answer()).start(
      this.broker.replicas.purgatory,
      acks === ACKS_ALL ? timeoutMs : Infinity,
    )
  }

  /**
   * A leader that was deposed unawares lacks what its successor has acknowledged, and finds the next
   * batch out of order. That is fatal to librdkafka, so only a confirmed leader may say it.
   */
  private confirmLeadership(batches: readonly OutOfOrderBatch[]): void {
    this.outOfOrder = undefined
    this.exchange.park()
    void refreshImage(this.broker).then((isFresh) => {
      for (const { partition, leaderEpoch, response } of batches) {
        if (isFresh && isCurrentEpoch(this.broker, partition, leaderEpoch)) continue
        this.fail(response, ErrorCode.NOT_LEADER_OR_FOLLOWER)
        response.errorMessage = null
      }
      return this.answer()
    })
  }

  private answer(): void {
    if (this.outOfOrder !== undefined) return this.confirmLeadership(this.outOfOrder)
    const { exchange, responses } = this
    if (this.request.acks !== ACKS_NONE) {
      const hasHints = this.isMisdirected && exchange.version >= FIRST_VERSION_WITH_LEADER_HINT
      const nodeEndpoints = hasHints ? this.addLeaderHints() : undefined
      return exchange.respond({ responses, throttleTimeMs: 0, nodeEndpoints })
    }
    // Closing is the only way to tell a producer that reads no answers to refresh its metadata.
    for (const { partitionResponses } of responses) {
      const failed = partitionResponses.find(({ errorCode }) => errorCode !== ErrorCode.NONE)
      if (failed !== undefined) {
        return exchange.close(`its Produce with acks=0 failed with ${errorName(failed.errorCode)}`)
      }
    }
    exchange.skipResponse()
  }

  private addLeaderHints(): NodeEndpoint[] {
    const hints = new LeaderHints()
    for (const { name, topicId, partitionResponses } of this.responses) {
      const topic = this.topic(name, topicId)
      for (const response of partitionResponses) {
        if (response.errorCode !== ErrorCode.NOT_LEADER_OR_FOLLOWER || typeof topic === 'number')
          continue
        response.currentLeader = hints.leaderOf(topic, response.index)
      }
    }
    return hints.endpoints(this.broker.metadata.image, this.exchange.connection.listenerName)
  }
}

function hasPartitions({ partitionData }: TopicProduceData): boolean {
  return partitionData.length > 0
}

function hasMoved(admitted: Admitted, partition: Partition): boolean {
  return admitted.partition !== partition || admitted.leaderEpoch !== partition.leaderEpoch
}
