import type { Logger } from '../../logging/logger.js'
import { type MetadataImage, NO_LEADER } from '../../metadata/image.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { WritableTxnMarkerTopicResult } from '../../protocol/generated/write-txn-markers.js'
import { peerErrorText } from '../../security/peers/peer-errors.js'
import { Alarm } from '../../time/alarm.js'
import type { Clock } from '../../time/clock.js'
import type { MarkerOrder } from '../marker-order.js'
import { listPartitions, type TopicPartitions } from '../transaction.js'
import type { BrokerRequests } from './broker-requests.js'
import { MarkerQueue } from './marker-queue.js'
import { type Share, sharesOf } from './marker-shares.js'
import type { MarkerWriter } from './marker-writer.js'

const FIRST_RETRY_DELAY_MS = 10
const MAX_RETRY_DELAY_MS = 1000
/** Longer than an election takes. */
const WARN_AFTER_MS = 30_000

export interface MarkerChannelOptions {
  readonly nodeId: number
  readonly clock: Clock
  readonly logger: Logger
  readonly writer: Pick<MarkerWriter, 'write'>
  readonly brokers: Pick<BrokerRequests, 'send' | 'disconnect' | 'close'>
  readonly onFailure: (error: unknown) => void
}

/** The coordinator of one partition, for one leader epoch. */
export interface MarkerSender {
  readonly coordinatorEpoch: number
  /** Its orders end when this turns true. */
  isDropped(): boolean
  onWritten(order: MarkerOrder): void
}

interface Delivery {
  readonly order: MarkerOrder
  readonly sender: MarkerSender
  /** Shares in flight or resting. */
  openShares: number
  retryDelayMs: number
  warnAtMs: number
  isFenced: boolean
}

interface Retry {
  readonly delivery: Delivery
  readonly topics: readonly TopicPartitions[]
  readonly dueMs: number
}

/**
 * Takes each prepared transaction's markers to the leaders of its partitions, and tries until all
 * are written. A transactional id has one order at a time, which bounds what waits here.
 */
export class MarkerChannel {
  private readonly queues = new Map<number, MarkerQueue>()
  private readonly resting: Retry[] = []
  private readonly alarm: Alarm
  /** Starts from the time, so that it rises across a restart too. */
  private attempts: number

  constructor(
    private readonly options: MarkerChannelOptions,
    private image: MetadataImage,
  ) {
    this.attempts = options.clock.wallMs() * 1000
    this.alarm = new Alarm(options.clock, () => this.retry(options.clock.monotonicMs()))
  }

  send(order: MarkerOrder, sender: MarkerSender): void {
    const delivery: Delivery = {
      order,
      sender,
      openShares: 1,
      retryDelayMs: FIRST_RETRY_DELAY_MS,
      warnAtMs: this.options.clock.monotonicMs() + WARN_AFTER_MS,
      isFenced: false,
    }
    this.route(delivery, order.topics)
  }

  /** A new image may name the leader that a marker waits for, or give up the one that it went to. */
  publish(image: MetadataImage): void {
    this.image = image
    for (const nodeId of this.queues.keys()) {
      if (image.brokers.get(nodeId)?.fenced === false) continue
      this.options.brokers.disconnect(nodeId, 'it is fenced')
    }
    this.retry(Infinity)
  }

  /** Follows the end of every sender. */
  close(): void {
    this.alarm.cancel()
    this.options.brokers.close()
  }

  /** Puts a share for each leader in the place of one open share. */
  private route(delivery: Delivery, topics: readonly TopicPartitions[]): void {
    if (!isWanted(delivery)) return
    const shares = sharesOf(topics, this.image)
    delivery.openShares += shares.length
    for (const share of shares) this.write(delivery, share)
    // Not at once, since the shard may be in the middle of the step that gave the order.
    if (shares.length === 0) queueMicrotask(() => this.endShare(delivery))
    else this.endShare(delivery)
  }

  private write(delivery: Delivery, { leader, topics, partitionCount }: Share): void {
    const { nodeId, writer, onFailure } = this.options
    const { producerId, producerEpoch, isCommit, transactionVersion } = delivery.order
    const { coordinatorEpoch } = delivery.sender
    const onAnswer = (results: readonly WritableTxnMarkerTopicResult[], cause?: string) =>
      this.noteAnswer(delivery, topics, results, cause)
    if (leader === NO_LEADER) return this.rest(delivery, topics, 'it has no leader')
    if (leader === nodeId) {
      return void writer
        .write(
          { producerId, producerEpoch, coordinatorEpoch, transactionVersion, isCommit },
          topics,
        )
        .then(onAnswer)
        .catch(onFailure)
    }
    const targets = topics.map(({ name, topicId, partitions, leaderEpochs }) => ({
      name,
      topicId,
      partitionIndexes: partitions,
      leaderEpochs,
    }))
    this.queueOf(leader).add({
      marker: {
        producerId,
        producerEpoch,
        coordinatorEpoch,
        transactionVersion,
        transactionResult: isCommit,
        attempt: this.attempts++,
        topics: targets,
      },
      partitionCount,
      isWanted: () => isWanted(delivery),
      onAnswer,
    })
  }

  private queueOf(leader: number): MarkerQueue {
    const { brokers, clock, onFailure } = this.options
    let queue = this.queues.get(leader)
    if (!queue)
      this.queues.set(leader, (queue = new MarkerQueue(leader, brokers, clock, onFailure)))
    return queue
  }

  private noteAnswer(
    delivery: Delivery,
    topics: readonly TopicPartitions[],
    results: readonly WritableTxnMarkerTopicResult[],
    cause = 'its leader gave no result',
  ): void {
    if (!isWanted(delivery)) return
    const unwritten = new Map(topics.map(({ name, partitions }) => [name, new Set(partitions)]))
    for (const { name, partitions } of results) {
      for (const { partitionIndex, errorCode } of partitions) {
        if (!unwritten.get(name)?.has(partitionIndex)) continue
        if (errorCode === ErrorCode.TRANSACTION_COORDINATOR_FENCED) {
          delivery.isFenced = true
          return this.warn(delivery, name, partitionIndex, 'it has seen a later coordinator')
        }
        if (errorCode === ErrorCode.INVALID_PRODUCER_EPOCH) {
          // No retry can succeed, and the other partitions must not wait for one.
          this.warn(delivery, name, partitionIndex, 'it has seen a later epoch of the producer')
        } else if (errorCode !== ErrorCode.NONE) {
          cause = peerErrorText(errorCode)
          continue
        }
        unwritten.get(name)?.delete(partitionIndex)
      }
    }
    const left = listPartitions({ partitions: unwritten }).filter((it) => it.partitions.length > 0)
    if (left.length > 0) this.rest(delivery, left, cause)
    else this.endShare(delivery)
  }

  private endShare(delivery: Delivery): void {
    if (--delivery.openShares === 0 && isWanted(delivery)) delivery.sender.onWritten(delivery.order)
  }

  private rest(delivery: Delivery, topics: readonly TopicPartitions[], cause: string): void {
    const nowMs = this.options.clock.monotonicMs()
    const [first] = topics
    if (first && nowMs >= delivery.warnAtMs) {
      delivery.warnAtMs = Infinity
      this.warn(delivery, first.name, first.partitions[0], `${cause}; it is tried until written`)
    }
    const dueMs = nowMs + delivery.retryDelayMs
    delivery.retryDelayMs = Math.min(delivery.retryDelayMs * 2, MAX_RETRY_DELAY_MS)
    this.resting.push({ delivery, topics, dueMs })
    this.alarm.ringBy(dueMs)
  }

  private retry(untilMs: number): void {
    for (const retry of this.resting.splice(0)) {
      if (retry.dueMs <= untilMs) {
        this.route(retry.delivery, retry.topics)
      } else {
        this.resting.push(retry)
        this.alarm.ringBy(retry.dueMs)
      }
    }
  }

  private warn(
    { order }: Delivery,
    topic: string,
    partition: number | undefined,
    cause: string,
  ): void {
    const fields = { transactionalId: order.transactionalId, topic, partition, cause }
    this.options.logger.warn(fields, "A partition has not taken a transaction's marker")
  }
}

function isWanted({ sender, isFenced }: Delivery): boolean {
  return !sender.isDropped() && !isFenced
}
