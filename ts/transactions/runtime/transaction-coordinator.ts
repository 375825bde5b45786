import type { BrokerConfig } from '../../config/broker-config.js'
import type { ProducerIdPool } from '../../controller/producer-id-pool.js'
import { Coordinator } from '../../coordinator/coordinator.js'
import type { Operation } from '../../coordinator/operation.js'
import type { Call, Outcome } from '../../coordinator/outcome.js'
import type { CoordinatorServices } from '../../coordinator/partition-coordinator.js'
import type { ShardKind } from '../../coordinator/shard.js'
import { MetadataImage } from '../../metadata/image.js'
import type { MetadataPublisher } from '../../metadata/publisher.js'
import { TRANSACTION_STATE_TOPIC } from '../../metadata/topic-name.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { InternalLog } from '../../replication/internal-log.js'
import type * as Codec from '../record-codec.js'
import type { AddPartitionsRequest, AddPartitionsResult } from '../requests.js'
import type * as Machine from '../transaction-shard.js'
import type { TopicPartitions } from '../transaction.js'
import type * as Markers from './marker-channel.js'
import { isMeant } from './topic-identity.js'

type Shard = Machine.TransactionShard

export interface TransactionCoordinatorOptions
  extends CoordinatorServices, Pick<Markers.MarkerChannelOptions, 'writer' | 'brokers'> {
  readonly config: BrokerConfig
  readonly producerIds: Pick<ProducerIdPool, 'take'>
}

export interface Question<Answer> {
  /** Of the request. */
  readonly version: number
  readonly ask: (shard: Shard, call: Call<Answer>) => Outcome
  /** The answer when the shard gives none, as when another broker has it. */
  readonly refusal: (errorCode: number) => Answer
}

/**
 * Coordinates the transactions of the state partitions that this broker leads. The machine and the
 * marker channel are loaded on first use, so a broker without transactions never pays for them.
 */
export class TransactionCoordinator implements MetadataPublisher {
  private readonly partitions: Coordinator<Shard>
  private readonly dropped = new WeakSet<Shard>()
  /** Never older than the image that made this broker a coordinator, as the cache's can be. */
  private image = MetadataImage.empty('')
  private channel: Markers.MarkerChannel | undefined

  constructor(private readonly options: TransactionCoordinatorOptions) {
    let codec: typeof Codec | undefined
    const kind: ShardKind<Shard> = {
      topic: TRANSACTION_STATE_TOPIC,
      subject: 'transaction',
      create: (index, log) => this.createShard(index, log),
      replay(shard, { key, value }) {
        const { decodeRecord }: typeof Codec = (codec ??= require('../record-codec.js'))
        shard.replay(decodeRecord(key, value))
      },
      start: (shard, _image, now) => shard.onLoaded(now),
      discard: (shard) => this.dropped.add(shard),
    }
    this.partitions = new Coordinator(kind, options.config.nodeId, options)
  }

  /** Never rejects. */
  ask<Answer>(transactionalId: string, question: Question<Answer>): Promise<Answer> {
    return new Promise((resolve) => {
      const operation = operationOf(question, resolve)
      if (transactionalId === '') return operation.fail(ErrorCode.INVALID_REQUEST)
      // The client then looks for its coordinator, which creates the topic.
      if (!this.image.topicByName(TRANSACTION_STATE_TOPIC)) {
        return operation.fail(ErrorCode.NOT_COORDINATOR)
      }
      this.partitions.run(transactionalId, operation)
    })
  }

  /** An answer for each shard that may hold transactions. */
  askAll<Answer>(question: Question<Answer>): Promise<Answer[]> {
    const askAt = (index: number) =>
      new Promise<Answer>((resolve) => this.partitions.runAt(index, operationOf(question, resolve)))
    return Promise.all(this.partitions.occupiedPartitions.map(askAt))
  }

  /**
   * `version` is that of AddPartitionsToTxn. With UNKNOWN_TOPIC_OR_PARTITION nothing was tried, and
   * `missing` has the unknown partitions.
   */
  addPartitions(request: AddPartitionsRequest, version: number): Promise<AddPartitionsResult> {
    const missing: TopicPartitions[] = []
    for (const asked of request.topics) {
      const { name, partitions } = asked
      const topic = this.image.topicByName(name)
      const known = topic && isMeant(topic, asked) ? topic.partitions : undefined
      const unknown = partitions.filter((index) => known?.[index] === undefined)
      if (unknown.length > 0) missing.push({ name, partitions: unknown })
    }
    if (missing.length > 0) {
      return Promise.resolve({ errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, missing })
    }
    if (this.isBehind(request)) {
      return Promise.resolve({ errorCode: ErrorCode.NOT_COORDINATOR, missing })
    }
    return this.ask<AddPartitionsResult>(request.transactionalId, {
      version,
      ask: (shard, call) => shard.addPartitions(request, call),
      refusal: (errorCode) => ({ errorCode, missing: [] }),
    })
  }

  publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): Promise<void> {
    this.image = image
    // First, so that a deposed shard's markers are not tried again.
    const published = this.partitions.publish(image, changedTopicIds)
    this.channel?.publish(image)
    return published
  }

  /** Ends loads and timers, and starts no further write. */
  close(): void {
    this.partitions.close()
    this.channel?.close()
  }

  /** Whether the asker knows of a later coordinator, be it this broker once more. */
  private isBehind({ transactionalId, coordinatorEpoch = -1 }: AddPartitionsRequest): boolean {
    const own = this.image.partitionHolding(TRANSACTION_STATE_TOPIC, transactionalId)
    return own !== undefined && own.leaderEpoch < coordinatorEpoch
  }

  private createShard(index: number, { leaderEpoch, maxBatchBytes }: InternalLog): Shard {
    const { TransactionShard }: typeof Machine = require('../transaction-shard.js')
    const { config, producerIds } = this.options
    const sender: Markers.MarkerSender = {
      coordinatorEpoch: leaderEpoch,
      isDropped: () => this.dropped.has(shard),
      onWritten: (order) =>
        this.partitions.notify(index, shard, (now) => shard.onMarkersWritten(order, now)),
    }
    const channel = (this.channel ??= this.openChannel())
    const shard: Shard = new TransactionShard({
      settings: {
        maxTimeoutMs: config.get('transaction.max.timeout.ms'),
        maxIdBytes: config.get('klamm.transactional.ids.max.bytes'),
        idExpirationMs: config.get('transactional.id.expiration.ms'),
        transactionVersion: config.get('klamm.transaction.version'),
      },
      maxBatchBytes,
      takeProducerId: () => producerIds.take(),
      markers: { send: (order) => channel.send(order, sender) },
    })
    return shard
  }

  private openChannel(): Markers.MarkerChannel {
    const { MarkerChannel }: typeof Markers = require('./marker-channel.js')
    return new MarkerChannel({ ...this.options, nodeId: this.options.config.nodeId }, this.image)
  }
}

function operationOf<Answer>(
  { version, ask, refusal }: Question<Answer>,
  send: (answer: Answer) => void,
): Operation<Shard, Answer> {
  const fail = (errorCode: number) => send(refusal(errorCode))
  // No transaction stores who asked.
  return { version, clientId: '', clientHost: '', apply: ask, send, fail }
}
