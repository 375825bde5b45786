import { EventEmitter, once } from 'node:events'
import { setTimeout } from 'node:timers/promises'
import { quoted } from '../../logging/printable.js'
import { sizeOf, type Compression, type RecordContent } from '../../native/record-batches.js'
import { ErrorCode } from '../../protocol/errors.js'
import { ACKS_ALL } from '../../protocol/field-values.js'
import { InitProducerIdApi, ProduceApi } from '../../protocol/generated/apis.js'
import type { PartitionProduceResponse } from '../../protocol/generated/produce.js'
import { BROKER_TIMEOUT_MS, RETRY_DELAY_MS, type ClusterClient } from '../cluster-client.js'
import { check, ConnectionError } from '../errors.js'
import { Outages, type Notify } from '../outages.js'
import { TopicLeaders } from '../topic-leaders.js'
import { PartitionQueue, type Delivery, type Identity } from './partition-queue.js'
import { Partitioner } from './partitioner.js'
import { isTooLarge, refusalOf } from './refusals.js'

/** Java's `buffer.memory`. */
const QUEUED_BYTES_MAX = 32 * 1024 * 1024
/** Small records cost far more memory than their bytes. */
const QUEUED_RECORDS_MAX = 50_000
/** A request takes no further batch once it has this much. */
const REQUEST_BYTES = 4 * 1024 * 1024

export interface ProducerOptions {
  readonly topic: string
  readonly compression: Compression
  readonly notify: Notify
}

export interface ProducerRecord extends RecordContent {
  /** Left out, it is chosen by the key. */
  readonly partition?: number | undefined
}

/**
 * Writes to one topic, idempotently and with acks=all. Nothing lingers: an idle leader gets a record
 * at once, and those that come while it is busy make its next batch. Any failure is final.
 */
export class Producer {
  readonly leaders: TopicLeaders
  readonly #identity: Identity
  readonly #partitioner: Partitioner
  readonly #outages: Outages
  readonly #queues = new Map<number, PartitionQueue>()
  readonly #busyLeaders = new Set<number>()
  readonly #progress = new EventEmitter()
  readonly #failure = new AbortController()
  #queuedBytes = 0
  #queuedRecords = 0
  #isDispatchDue = false

  static async open(client: ClusterClient, options: ProducerOptions): Promise<Producer> {
    const leaders = await TopicLeaders.open(client, options.topic)
    const { producerId, producerEpoch } = await client.retrying(async () => {
      // An id that a second broker hands out goes unused, which does no harm.
      const answer = await client.askAny((connection) => {
        return connection.send(InitProducerIdApi, { transactionalId: null })
      })
      // Whoever may write to any topic gets one.
      if (answer.errorCode === ErrorCode.CLUSTER_AUTHORIZATION_FAILED) {
        const errorCode = ErrorCode.TOPIC_AUTHORIZATION_FAILED
        check({ errorCode }, `Cannot write to ${quoted(options.topic)}`, 'Write')
      }
      check(answer, 'Cannot get a producer id')
      return answer
    })
    const identity = { producerId, producerEpoch, compression: options.compression }
    return new Producer(leaders, identity, options.notify)
  }

  private constructor(leaders: TopicLeaders, identity: Identity, notify: Notify) {
    this.leaders = leaders
    this.#identity = identity
    this.#partitioner = new Partitioner(leaders)
    this.#outages = new Outages(notify)
  }

  /** Aborted, with the cause, once the producer has failed. */
  get failed(): AbortSignal {
    return this.#failure.signal
  }

  get deliveries(): Delivery[] {
    const all = [...this.#queues.values()].flatMap(({ delivery }) => delivery ?? [])
    return all.toSorted((a, b) => a.partition - b.partition)
  }

  /** The lowest ordinal that has not been acknowledged, or Infinity. */
  get firstUnacknowledged(): number {
    const heads = [...this.#queues.values()].map(({ records }) => records[0]?.ordinal ?? Infinity)
    return heads.reduce((lowest, ordinal) => Math.min(lowest, ordinal), Infinity)
  }

  /** `ordinal` rises from call to call, and names the record in errors. Await `room` now and then. */
  send(record: ProducerRecord, ordinal: number): void {
    const sizeBytes = sizeOf(record)
    const partition = record.partition ?? this.#partitioner.place(record.key, sizeBytes)
    this.#queueOf(partition).records.push({ content: record, sizeBytes, ordinal })
    this.#queuedBytes += sizeBytes
    this.#queuedRecords++
    if (this.#isDispatchDue) return
    this.#isDispatchDue = true
    setImmediate(() => this.#dispatch())
  }

  room(): Promise<void> {
    return this.#until(() => {
      return this.#queuedBytes < QUEUED_BYTES_MAX && this.#queuedRecords < QUEUED_RECORDS_MAX
    })
  }

  /** Resolves once every record has been acknowledged. */
  flush(): Promise<void> {
    return this.#until(() => this.#queuedRecords === 0)
  }

  async #until(isReached: () => boolean): Promise<void> {
    while (!this.failed.aborted && !isReached()) await once(this.#progress, 'progress')
    this.failed.throwIfAborted()
  }

  #queueOf(partition: number): PartitionQueue {
    let queue = this.#queues.get(partition)
    if (queue === undefined) {
      this.leaders.checkPartition(partition)
      queue = new PartitionQueue(partition, this.#identity)
      this.#queues.set(partition, queue)
    }
    return queue
  }

  #dispatch(): void {
    this.#isDispatchDue = false
    if (this.failed.aborted) return
    const ready = [...this.#queues.values()].filter((queue) => {
      return queue.records.length > 0 && !queue.isUnderWay
    })
    // Oldest first, so that full requests pass no partition over for ever.
    ready.sort((a, b) => a.records[0]!.ordinal - b.records[0]!.ordinal)
    for (const [leaderId, queues] of this.leaders.byLeader(ready)) {
      if (!this.#busyLeaders.has(leaderId)) void this.#takeTurn(leaderId, queues)
    }
  }

  async #takeTurn(leaderId: number, ready: readonly PartitionQueue[]): Promise<void> {
    const queues: PartitionQueue[] = []
    this.#busyLeaders.add(leaderId)
    try {
      let requestBytes = 0
      for (const queue of ready) {
        queue.isUnderWay = true
        queues.push(queue)
        requestBytes += queue.batch.bytes.length
        if (requestBytes >= REQUEST_BYTES) break
      }
      const isSmooth = await this.#deliver(leaderId, queues)
      if (!isSmooth) await setTimeout(RETRY_DELAY_MS)
      if (!isSmooth || this.leaders.isStale) await this.leaders.refresh()
    } catch (error) {
      this.#failure.abort(error)
    }
    for (const queue of queues) queue.isUnderWay = false
    this.#busyLeaders.delete(leaderId)
    this.#progress.emit('progress')
    this.#dispatch()
  }

  /** Gives false if some batch has to be sent again after a pause. */
  async #deliver(leaderId: number, queues: readonly PartitionQueue[]): Promise<boolean> {
    const failures = new Map<number, unknown>()
    try {
      const answers = await this.#ask(leaderId, queues)
      for (const queue of queues) {
        const failure = this.#settle(queue, answers.get(queue.partition))
        if (failure !== undefined) failures.set(queue.partition, failure)
      }
    } catch (error) {
      for (const { partition } of queues) failures.set(partition, error)
    }
    for (const [partition, failure] of failures) this.#outages.endure(partition, failure)
    return failures.size === 0
  }

  async #ask(
    leaderId: number,
    queues: readonly PartitionQueue[],
  ): Promise<Map<number, PartitionProduceResponse>> {
    const { name, topicId } = this.leaders
    const partitionData = queues.map(({ partition, batch }) => {
      return { index: partition, records: batch.bytes }
    })
    const connection = await this.leaders.connection(leaderId, 'produce')
    const { responses } = await connection.send(ProduceApi, {
      acks: ACKS_ALL,
      timeoutMs: BROKER_TIMEOUT_MS,
      topicData: [{ name, topicId, partitionData }],
    })
    return new Map(responses[0]?.partitionResponses.map((answer) => [answer.index, answer]))
  }

  #settle(queue: PartitionQueue, answer: PartitionProduceResponse | undefined): Error | undefined {
    if (answer === undefined) return new ConnectionError('A broker left a partition unanswered')
    const { count, recordBytes } = queue.batch
    if (answer.errorCode === ErrorCode.NONE) {
      queue.acknowledge(answer.baseOffset)
      this.#queuedBytes -= recordBytes
      this.#queuedRecords -= count
    } else if (isTooLarge(answer.errorCode) && count > 1) {
      queue.split()
    } else {
      return refusalOf(this.leaders.name, queue, answer)
    }
    this.#outages.end(queue.partition)
    return undefined
  }
}
