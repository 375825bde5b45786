import { BATCH_HEADER_BYTES, RECORD_OVERHEAD_BYTES } from '../coordinator/batch-size.js'
import type { Deadlines } from '../coordinator/deadlines.js'
import { LimitError } from '../coordinator/errors.js'
import type { Now, Outcome, RecordSet, Reply, ReplyToken } from '../coordinator/outcome.js'
import { quoted } from '../logging/printable.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { MarkerOrder } from './marker-order.js'
import type { ParkedRequests } from './parked-requests.js'
import { encodeRecord, type TransactionRecord } from './record-codec.js'
import type { ShardState } from './shard-state.js'
import type { TransactionSettings } from './transaction-settings.js'
import { isIdle, type Transaction } from './transaction.js'

export type Action = (op: Operation) => void

/** The parts of a shard that outlast an operation. All but `state` is rebuilt after a load. */
export interface ShardParts {
  readonly state: ShardState
  readonly settings: TransactionSettings
  readonly deadlines: Deadlines<Action>
  readonly parked: ParkedRequests<Action>
  /** Of each prepared transaction, by its transactional id. */
  readonly orders: Map<string, MarkerOrder>
  /** On the monotonic clock, by transactional id, the earliest first. */
  readonly idleSinceMs: Map<string, number>
  readonly markers: ReplyToken<MarkerOrder>
  readonly takeProducerId: () => bigint | undefined
}

/** One request, expiry or completion: its view of the shard, and the outcome that it gathers. */
export class Operation {
  readonly #recordSets: RecordSet[] = []
  readonly #replies: Reply[] = []
  readonly #notes: string[] = []

  constructor(
    readonly shard: ShardParts,
    readonly maxBatchBytes: number,
    readonly now: Now,
  ) {}

  get outcome(): Outcome {
    return { recordSets: this.#recordSets, replies: this.#replies, notes: this.#notes }
  }

  /** Throws LimitError, and changes nothing, unless the record and `spareBytes` fit into a batch. */
  write(transaction: Transaction, spareBytes = 0): void {
    const { transactionalId } = transaction
    this.#append({ transactionalId, transaction }, spareBytes)
    if (isIdle(transaction)) this.shard.idleSinceMs.set(transactionalId, this.now.monotonicMs)
  }

  forget(transactionalId: string): void {
    this.#append({ transactionalId, transaction: null }, 0)
  }

  /** Refuses as Kafka does while it has no block of ids, so every client tries again. */
  newProducerId(): bigint {
    const producerId = this.shard.takeProducerId()
    if (producerId === undefined) throw new ApiError(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS)
    return producerId
  }

  reply<Response>(token: ReplyToken<Response>, response: Response): void {
    this.#replies.push({ token, response })
  }

  note(text: string): void {
    this.#notes.push(text)
  }

  /** Replaces the owner's deadline of that name. */
  after(delayMs: number, owner: object, name: string, action: Action): void {
    this.shard.deadlines.set(owner, name, this.now.monotonicMs + delayMs, action)
  }

  /** Each record holds all of its id's state, so none needs to share a batch with another. */
  #append(record: TransactionRecord, spareBytes: number): void {
    const encoded = encodeRecord(record)
    const bytes = RECORD_OVERHEAD_BYTES + encoded.key.length + (encoded.value?.length ?? 0)
    if (BATCH_HEADER_BYTES + bytes + spareBytes > this.maxBatchBytes) {
      throw new LimitError(
        ErrorCode.UNKNOWN_SERVER_ERROR,
        `The record of ${quoted(record.transactionalId)} does not fit into a batch of ` +
          `${this.maxBatchBytes} bytes. Raise max.message.bytes of the topic __transaction_state.`,
      )
    }
    this.#recordSets.push({ records: [encoded], bytes })
    this.shard.state.replay(record)
    this.shard.idleSinceMs.delete(record.transactionalId)
  }
}
