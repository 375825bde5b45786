import { ApiError } from '../../protocol/errors.js'
import { WriteTxnMarkersApi } from '../../protocol/generated/apis.js'
import type {
  WritableTxnMarker,
  WritableTxnMarkerTopicResult,
} from '../../protocol/generated/write-txn-markers.js'
import type { BrokerRequests } from './broker-requests.js'

/** The first that carries the transaction version. */
const VERSION = 2
/** Longer than a leader waits for its followers, so that a slow commit gets its own answer. */
const REQUEST_TIMEOUT_MS = 30_000
/** Keeps a request within what a broker decodes. No marker may have more. */
export const MAX_PARTITIONS_PER_REQUEST = 10_000

export interface QueuedMarker {
  readonly marker: WritableTxnMarker
  readonly partitionCount: number
  isWanted(): boolean
  /** A partition without a result may or may not have its marker. */
  onAnswer(results: readonly WritableTxnMarkerTopicResult[], cause?: string): void
}

/**
 * The markers for one other broker. One request is in flight, and what comes meanwhile shares the
 * next. That also keeps a repeated marker from overtaking, and ending the transaction after its own.
 */
export class MarkerQueue {
  private readonly queued: QueuedMarker[] = []
  private isSending = false

  constructor(
    private readonly nodeId: number,
    private readonly brokers: Pick<BrokerRequests, 'send'>,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  add(marker: QueuedMarker): void {
    this.queued.push(marker)
    if (this.isSending) return
    this.isSending = true
    // Later, so that transactions that were prepared in one batch share a request.
    Promise.resolve()
      .then(() => this.sendAll())
      .catch(this.onFailure)
  }

  private async sendAll(): Promise<void> {
    while (this.queued.length > 0) {
      const batch = this.takeBatch().filter((queued) => queued.isWanted())
      if (batch.length > 0) await this.send(batch)
    }
    this.isSending = false
  }

  private takeBatch(): QueuedMarker[] {
    let partitions = 0
    const count = this.queued.findIndex(
      ({ partitionCount }) => (partitions += partitionCount) > MAX_PARTITIONS_PER_REQUEST,
    )
    return this.queued.splice(0, count < 0 ? Infinity : count)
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
