import { ApiError } from '../../protocol/errors.js'
import { WriteTxnMarkersApi } from '../../protocol/generated/apis.js'
import type {
  WritableTxnMarker,
  WritableTxnMarkerTopicResult,
} from '../../protocol/generated/write-txn-markers.js'
import { Alarm } from '../../time/alarm.js'
import type { Clock } from '../../time/clock.js'
import type { BrokerRequests } from './broker-requests.js'

/** The first that carries the transaction version. */
const VERSION = 2
/** Longer than a leader waits for its followers, so that a slow commit gets its own answer. */
const REQUEST_TIMEOUT_MS = 30_000
/** Far above a healthy commit. */
const SLOW_AFTER_MS = 250
/** Each takes a connection. */
const MAX_REQUESTS_IN_FLIGHT = 8
/** Keeps a request within what a broker decodes. No marker may have more. */
export const MAX_PARTITIONS_PER_REQUEST = 10_000

export interface QueuedMarker {
  readonly marker: WritableTxnMarker
  readonly partitionCount: number
  isWanted(): boolean
  /** A partition without a result may or may not have its marker. */
  onAnswer(results: readonly WritableTxnMarkerTopicResult[], cause?: string): void
}

interface Waiting extends QueuedMarker {
  readonly queuedAtMs: number
}

interface Flight {
  readonly batch: readonly QueuedMarker[]
  readonly sentAtMs: number
}

/**
 * The markers for one other broker. One request is in flight, and what comes meanwhile shares the
 * next. An answer waits for its slowest partition, so a slow request is passed, but only by markers
 * for other partitions: a repeated one that overtook would let the first end the next transaction.
 */
export class MarkerQueue {
  private waiting: Waiting[] = []
  private readonly flights = new Set<Flight>()
  private readonly alarm: Alarm
  private isWoken = false

  constructor(
    private readonly nodeId: number,
    private readonly brokers: Pick<BrokerRequests, 'send'>,
    private readonly clock: Clock,
    private readonly onFailure: (error: unknown) => void,
  ) {
    this.alarm = new Alarm(clock, () => this.wake())
  }

  add(marker: QueuedMarker): void {
    this.waiting.push({ ...marker, queuedAtMs: this.clock.monotonicMs() })
    this.wake()
  }

  private wake(): void {
    if (this.isWoken) return
    this.isWoken = true
    // Later, so that transactions that were prepared in one batch share a request.
    Promise.resolve()
      .then(() => this.sendNext())
      .catch(this.onFailure)
  }

  private async sendNext(): Promise<void> {
    this.isWoken = false
    if (this.waiting.length === 0 || this.flights.size === MAX_REQUESTS_IN_FLIGHT) return
    const nowMs = this.clock.monotonicMs()
    for (const { sentAtMs } of this.flights) {
      if (nowMs < sentAtMs + SLOW_AFTER_MS) return this.alarm.ringBy(sentAtMs + SLOW_AFTER_MS)
    }
    const flight = { batch: this.takeBatch(nowMs), sentAtMs: nowMs }
    if (flight.batch.length === 0) return
    this.flights.add(flight)
    if (this.waiting.length > 0) this.alarm.ringBy(nowMs + SLOW_AFTER_MS)
    await this.send(flight.batch)
    this.flights.delete(flight)
    this.wake()
  }

  private takeBatch(nowMs: number): QueuedMarker[] {
    const busy = new Set([...this.flights].flatMap(({ batch }) => batch.flatMap(partitionsOf)))
    const batch: QueuedMarker[] = []
    const left: Waiting[] = []
    let partitions = 0
    let isOpen = true
    for (const each of this.waiting) {
      if (!each.isWanted()) continue
      const isBlocked = busy.size > 0 && partitionsOf(each).some((key) => busy.has(key))
      // Or one with many partitions might never find them all free.
      if (isBlocked) isOpen &&= nowMs - each.queuedAtMs < REQUEST_TIMEOUT_MS
      else isOpen &&= (partitions += each.partitionCount) <= MAX_PARTITIONS_PER_REQUEST
      if (isOpen && !isBlocked) batch.push(each)
      else left.push(each)
    }
    this.waiting = left
    return batch
  }

  private async send(batch: readonly QueuedMarker[]): Promise<void> {
    const request = { markers: batch.map(({ marker }) => marker) }
    const answer = await this.brokers
      .send(this.nodeId, WriteTxnMarkersApi, VERSION, request, REQUEST_TIMEOUT_MS)
      .catch((error: unknown) => {
        if (error instanceof ApiError) return error
        throw error
      })
    if (answer instanceof ApiError) {
      for (const queued of batch) queued.onAnswer([], answer.message)
      return
    }
    const results = new Map(answer.markers.map(({ producerId, topics }) => [producerId, topics]))
    for (const queued of batch) queued.onAnswer(results.get(queued.marker.producerId) ?? [])
  }
}

function partitionsOf({ marker }: QueuedMarker): string[] {
  return marker.topics.flatMap(({ name, partitionIndexes }) =>
    partitionIndexes.map((index) => `${name}-${index}`),
  )
}
