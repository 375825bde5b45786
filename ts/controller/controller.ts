import type { Logger } from '../logging/logger.js'
import { catchUp, type LoadedImage } from '../metadata/catch-up.js'
import type { MetadataImage } from '../metadata/image.js'
import { encodeBatch, type MetadataRecord } from '../metadata/records.js'
import { snapshotOf } from '../metadata/snapshot.js'
import { isStoreError, type MetadataStore } from '../native/metadata-store.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { DecisionContext } from './decision.js'
import type { ControllerReply, Operation, RequestOf, ResponseOf } from './messages.js'
import { applyBatch, decide } from './state-machine.js'

/**
 * A snapshot is due when the log after the last one outgrows both this and that snapshot. So all
 * snapshots together cost no more than the log, and a start reads at most about twice the image.
 */
const MIN_BYTES_BETWEEN_SNAPSHOTS = 256 * 1024

export interface ControllerOptions {
  readonly store: MetadataStore
  readonly brokerId: number
  /** From the election that this broker won. */
  readonly controllerEpoch: number
  /** Any committed image. The controller reads the rest of the log before it decides. */
  readonly loaded: LoadedImage
  readonly context: DecisionContext
  readonly logger: Logger
  /** Called once, for a fault that reloading cannot cure. The controller has then stopped. */
  readonly onFailure: (error: unknown) => void
}

interface PendingRequest {
  /** Gives the records to store, and the reply to send once they are committed at an offset. */
  decide(image: MetadataImage): {
    records: readonly MetadataRecord[]
    answer: (offset: number) => void
  }
  refuse(error: ApiError): void
}

/**
 * Runs the state machine for one controller epoch, in rounds: decide every request that waits, each
 * on the image that the last left; store all of their batches in one write; answer. Requests that
 * come meanwhile share the next write. A connection has at most one, which bounds the queue.
 */
export class Controller {
  readonly #options: ControllerOptions
  #committed: LoadedImage
  /** Whether the log may hold more than `#committed`: at first, and after a failed write. */
  #mustReload = true
  #queue: PendingRequest[] = []
  #running: Promise<void> | undefined
  #stopped = false

  constructor(options: ControllerOptions) {
    this.#options = options
    this.#committed = options.loaded
  }

  handle<Name extends Operation>(
    operation: Name,
    request: RequestOf<Name>,
  ): Promise<ControllerReply<ResponseOf<Name>>> {
    return new Promise((resolve) => {
      const refuse = ({ code, message }: ApiError) =>
        resolve({ ok: false, errorCode: code, errorMessage: message })
      this.#queue.push({
        refuse,
        decide: (image) => {
          try {
            const { records, response } = decide(image, operation, request, this.#options.context)
            return { records, answer: (offset) => resolve({ ok: true, offset, response }) }
          } catch (error) {
            if (!(error instanceof ApiError)) throw error
            return { records: [], answer: () => refuse(error) }
          }
        },
      })
      this.#running ??= this.#run()
    })
  }

  /** Finishes the write under way. Every later request gets NOT_CONTROLLER. */
  async close(): Promise<void> {
    this.#stopped = true
    await this.#running
  }

  async #run(): Promise<void> {
    // Lets the requests of one turn of the request loop share a round.
    await Promise.resolve()
    while (this.#queue.length > 0) {
      const round = this.#queue
      this.#queue = []
      try {
        if (this.#stopped) throw notController()
        await this.#commit(round)
      } catch (error) {
        const refusal = error instanceof ApiError ? error : this.#recoverFrom(error)
        for (const request of round) request.refuse(refusal)
        continue
      }
      await this.#snapshotIfDue().catch((error: unknown) => this.#recoverFrom(error))
    }
    this.#running = undefined
  }

  async #commit(round: readonly PendingRequest[]): Promise<void> {
    const { store, brokerId, controllerEpoch } = this.#options
    if (this.#mustReload) this.#committed = await catchUp(store, this.#committed)
    this.#mustReload = false

    const before = this.#committed
    let { image, bytesSinceSnapshot } = before
    const batches: Uint8Array[] = []
    const stage = (records: readonly MetadataRecord[]) => {
      if (records.length === 0) return
      const batch = encodeBatch(records)
      image = applyBatch(image, records)
      bytesSinceSnapshot += batch.length
      batches.push(batch)
    }
    if (image.controllerId !== brokerId) stage([{ type: 'controller', id: brokerId }])
    const answers = round.map((request) => {
      const { records, answer } = request.decide(image)
      stage(records)
      return answer
    })

    if (batches.length > 0) await store.append(controllerEpoch, before.image.offset + 1, batches)
    this.#committed = { image, bytesSinceSnapshot, snapshotBytes: before.snapshotBytes }
    for (const answer of answers) answer(image.offset)
  }

  async #snapshotIfDue(): Promise<void> {
    const { image, snapshotBytes, bytesSinceSnapshot } = this.#committed
    if (bytesSinceSnapshot < Math.max(snapshotBytes, MIN_BYTES_BETWEEN_SNAPSHOTS)) return
    const snapshot = snapshotOf(image)
    // One that fails is tried again only after as much log again, not after every request.
    this.#committed = { image, snapshotBytes: snapshot.data.length, bytesSinceSnapshot: 0 }
    await this.#options.store.saveSnapshot(this.#options.controllerEpoch, snapshot)
  }

  /** The round's uncommitted image is gone by now. Gives the error for those who waited on it. */
  #recoverFrom(error: unknown): ApiError {
    if (isStoreError(error, 'unavailable')) {
      this.#mustReload = true
      this.#options.logger.error({ cause: error.message }, 'Cannot write the metadata log')
      return new ApiError(
        ErrorCode.KAFKA_STORAGE_ERROR,
        `The metadata log cannot be written (${error.message}); the change may or may not be stored.`,
      )
    }
    this.#stopped = true
    if (!isStoreError(error, 'fenced', 'closed')) this.#options.onFailure(error)
    return notController()
  }
}

function notController(): ApiError {
  return new ApiError(ErrorCode.NOT_CONTROLLER, 'This broker is no longer the controller.')
}
