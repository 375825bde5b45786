import type { BrokerConfig } from '../config/broker-config.js'
import { groupRangesOf } from '../config/group-config.js'
import type { Logger } from '../logging/logger.js'
import { catchUp, type LoadedImage } from '../metadata/catch-up.js'
import type { MetadataImage } from '../metadata/image.js'
import { encodeBatch } from '../metadata/records.js'
import { snapshotOf } from '../metadata/snapshot.js'
import { isStoreError, type MetadataStore } from '../native/metadata-store.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { Decision, DecisionContext, Notice } from './decision.js'
import { limitMetIn } from './limits.js'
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
  /** For lines that a request can cause without changing anything, and so at any rate. */
  readonly boundedLogger: Logger
  /** Called once, for a fault that reloading cannot cure. The controller has then stopped. */
  readonly onFailure: (error: unknown) => void
  /** Called after each round, stored or not, before its answers take effect. */
  readonly onRound?: () => void
}

export function decisionContextOf(config: BrokerConfig, randomUuid: () => string): DecisionContext {
  return {
    maxPartitions: config.get('klamm.cluster.max.partitions'),
    groupRanges: groupRangesOf(config),
    defaultPartitions: config.get('num.partitions'),
    defaultReplicationFactor: config.get('default.replication.factor'),
    randomUuid,
  }
}

interface PendingRequest {
  /** `answer` sends the reply, once the records are committed at an offset. */
  decide(image: MetadataImage): Changes & { answer: (offset: number) => void }
  refuse(error: ApiError): void
}

type Changes = Pick<Decision<unknown>, 'records' | 'notices'>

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
  #isFailing = false

  constructor(options: ControllerOptions) {
    this.#options = options
    this.#committed = options.loaded
  }

  /** The last image known to be committed. */
  get image(): MetadataImage {
    return this.#committed.image
  }

  /** Whether the log may hold more than `image`. */
  get isStale(): boolean {
    return this.#mustReload
  }

  get hasStopped(): boolean {
    return this.#stopped
  }

  handle<Name extends Operation>(
    operation: Name,
    request: RequestOf<Name>,
  ): Promise<ControllerReply<ResponseOf<Name>>> {
    return new Promise((resolve) =>
      this.#enqueue({
        refuse: ({ code, message }) => {
          if (code === ErrorCode.POLICY_VIOLATION) this.#logRefusal(operation, message)
          resolve({ ok: false, errorCode: code, errorMessage: message })
        },
        decide: (image) => {
          const { response, ...changes } = decide(image, operation, request, this.#options.context)
          const cause = limitMetIn(response)
          if (cause !== undefined) this.#logRefusal(operation, cause)
          return { ...changes, answer: (offset) => resolve({ ok: true, offset, response }) }
        },
      }),
    )
  }

  /** Runs a round that decides nothing. Afterwards `isStale` tells whether it worked. */
  reload(): Promise<void> {
    return new Promise((resolve) => {
      const finish = () => resolve()
      this.#enqueue({ refuse: finish, decide: () => ({ records: [], answer: finish }) })
    })
  }

  /** Finishes the write under way. Every later request gets NOT_CONTROLLER. */
  async close(): Promise<void> {
    this.#stopped = true
    await this.#running
  }

  #logRefusal(operation: Operation, cause: string): void {
    this.#options.boundedLogger.warn({ operation, cause }, 'Refused a change')
  }

  #enqueue(request: PendingRequest): void {
    this.#queue.push(request)
    this.#running ??= this.#run()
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
        this.#options.onRound?.()
        continue
      }
      await this.#snapshotIfDue().catch((error: unknown) => this.#recoverFrom(error))
    }
    this.#running = undefined
  }

  async #commit(round: readonly PendingRequest[]): Promise<void> {
    const { store, brokerId, controllerEpoch, logger } = this.#options
    if (this.#mustReload) this.#committed = await catchUp(store, this.#committed)

    const before = this.#committed
    let { image, bytesSinceSnapshot } = before
    const batches: Uint8Array[] = []
    const notices: Notice[] = []
    const stage = (changes: Changes) => {
      if (changes.records.length > 0) {
        const batch = encodeBatch(changes.records)
        image = applyBatch(image, changes.records)
        bytesSinceSnapshot += batch.length
        batches.push(batch)
      }
      notices.push(...(changes.notices ?? []))
    }
    if (image.controllerId !== brokerId) stage({ records: [{ type: 'controller', id: brokerId }] })
    const answers = round.map((request) => {
      try {
        const decision = request.decide(image)
        stage(decision)
        return decision.answer
      } catch (error) {
        const refusal = error instanceof ApiError ? error : this.#undecidable(error)
        return () => request.refuse(refusal)
      }
    })

    if (batches.length > 0) await store.append(controllerEpoch, before.image.offset + 1, batches)
    this.#committed = { image, bytesSinceSnapshot, snapshotBytes: before.snapshotBytes }
    this.#mustReload = this.#isFailing = false
    for (const { level, fields, message } of notices) logger[level](fields, message)
    this.#options.onRound?.()
    for (const answer of answers) answer(image.offset)
  }

  /** Images never change, so a decision that throws or does not replay has left no trace. */
  #undecidable(error: unknown): ApiError {
    this.#options.boundedLogger.error({ err: error }, 'The controller failed to decide a request')
    return new ApiError(ErrorCode.UNKNOWN_SERVER_ERROR, "See the controller's log for the cause.")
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
    // A write that was given up on can still land later, and then takes the next one's offset.
    if (isStoreError(error, 'unavailable', 'conflict')) {
      const { logger } = this.#options
      if (!this.#isFailing) logger.error({ cause: error.message }, 'Cannot write the metadata log')
      this.#mustReload = this.#isFailing = true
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
