import { Deadlines } from '../coordinator/deadlines.js'
import { LimitError } from '../coordinator/errors.js'
import type { Call, Now, Outcome, ReplyToken } from '../coordinator/outcome.js'
import type { Shard } from '../coordinator/shard.js'
import { GROUP_METADATA_TOPIC } from '../metadata/topic-name.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { AddOffsetsToTxnResponse } from '../protocol/generated/add-offsets-to-txn.js'
import type { TransactionState as Described } from '../protocol/generated/describe-transactions.js'
import type { EndTxnRequest, EndTxnResponse } from '../protocol/generated/end-txn.js'
import type {
  InitProducerIdRequest,
  InitProducerIdResponse,
} from '../protocol/generated/init-producer-id.js'
import type { TransactionState as Listed } from '../protocol/generated/list-transactions.js'
import { addPartitions, verifyPartitions } from './add-partitions.js'
import { answer, type Question } from './answer.js'
import { describeTransaction, listTransactions } from './describe.js'
import { endInFirstGeneration, endInSecondGeneration } from './end-transaction.js'
import { complete, orderMarkers } from './ending.js'
import { resumeExpiry } from './id-expiry.js'
import { initProducer } from './init-producer.js'
import { MAX_BROKER_PARK_MS, MAX_CLIENT_PARK_MS } from './limits.js'
import type { ListFilter } from './list-filter.js'
import type { MarkerOrder } from './marker-order.js'
import { Operation, type Action, type ShardParts } from './operation.js'
import { AFTER_MARKERS, ParkedRequests } from './parked-requests.js'
import type { TransactionRecord } from './record-codec.js'
import type { AddPartitionsRequest, AddPartitionsResult, ProducerRequest } from './requests.js'
import { ShardState } from './shard-state.js'
import { resumeTimeout } from './timeouts.js'
import type { TransactionSettings } from './transaction-settings.js'
import {
  FIRST_GENERATION,
  isPrepared,
  NO_PRODUCER,
  SECOND_GENERATION,
  type Producer,
} from './transaction.js'

export interface TransactionShardOptions {
  readonly settings: TransactionSettings
  /** The largest batch that the partition's log takes. */
  readonly maxBatchBytes: number
  /** An id that nobody has had, or undefined while there is none at hand. */
  readonly takeProducerId: () => bigint | undefined
  /** Gets each order as a reply, and so only once its transaction's outcome is committed. */
  readonly markers: ReplyToken<MarkerOrder>
}

/** The rest stay due, so that requests get a turn when thousands of transactions time out together. */
const MAX_DEADLINES_PER_EXPIRY = 200
/** A deadline that found no producer id, or no room for its record, comes again. */
const DEADLINE_RETRY_MS = 1000

/** From here on only brokers send AddPartitionsToTxn, and add only for the second generation. */
const FIRST_BROKER_VERSION = 4
const FIRST_BUMPING_END_VERSION = 5

/**
 * The transaction coordinator's state machine for one partition of `__transaction_state`. It does no
 * I/O and reads no clock. Call `replay` with the whole log, then `onLoaded`, and only then the rest.
 * Each operation changes the state at once, so after a failed write the shard must be dropped. A
 * client's mistake is a reply; whatever is thrown is a broken invariant.
 */
export class TransactionShard implements Shard {
  maxBatchBytes: number
  /** Only the shard changes it. */
  readonly state = new ShardState()
  readonly #parts: ShardParts

  constructor({ settings, maxBatchBytes, takeProducerId, markers }: TransactionShardOptions) {
    this.maxBatchBytes = maxBatchBytes
    this.#parts = {
      state: this.state,
      settings,
      deadlines: new Deadlines(),
      parked: new ParkedRequests(),
      orders: new Map(),
      idleSinceMs: new Map(),
      markers,
      takeProducerId,
    }
  }

  replay(record: TransactionRecord): void {
    this.state.replay(record)
  }

  /** Takes up what the last coordinator left unfinished. */
  onLoaded(now: Now): Outcome {
    const op = this.#begin(now)
    resumeExpiry(op)
    for (const transaction of this.state.transactions.values()) {
      if (isPrepared(transaction)) insist(op, (each) => orderMarkers(each, transaction))
      else if (transaction.status === 'Ongoing') resumeTimeout(op, transaction)
    }
    return op.outcome
  }

  /** Every partition of the order has its marker, or exists no more. */
  onMarkersWritten(order: MarkerOrder, now: Now): Outcome {
    const op = this.#begin(now)
    const { transactionalId } = order
    if (this.#parts.orders.get(transactionalId) === order) {
      const prepared = this.state.transactions.get(transactionalId)!
      this.#parts.orders.delete(transactionalId)
      insist(op, (each) => complete(each, prepared))
    }
    return op.outcome
  }

  get nextDeadlineMs(): number | undefined {
    return this.#parts.deadlines.nextMs
  }

  /** Ends the transactions, parked requests and ids whose time has come. */
  expire(now: Now): Outcome {
    const op = this.#begin(now)
    for (let count = 0; count < MAX_DEADLINES_PER_EXPIRY; count++) {
      const due = this.#parts.deadlines.takeDue(now.monotonicMs)
      if (!due) break
      insist(op, due.action, due.owner, due.name)
    }
    return op.outcome
  }

  initProducerId(request: InitProducerIdRequest, call: Call<InitProducerIdResponse>): Outcome {
    return this.#answer(call, {
      transactionalId: request.transactionalId ?? '',
      fencedSinceVersion: 4,
      maxParkMs: MAX_CLIENT_PARK_MS,
      decide: (op) => granted(initProducer(op, request)),
      refuse: withoutProducer,
    })
  }

  /** `call.version` is that of AddPartitionsToTxn. It does not ask whether the partitions exist. */
  addPartitions(request: AddPartitionsRequest, call: Call<AddPartitionsResult>): Outcome {
    const { transactionalId, topics, verifyOnly } = request
    const isFromBroker = call.version >= FIRST_BROKER_VERSION
    const generation = isFromBroker ? SECOND_GENERATION : FIRST_GENERATION
    const errorCode = ErrorCode.NONE
    return this.#answer(call, {
      transactionalId,
      fencedSinceVersion: 2,
      maxParkMs: isFromBroker ? MAX_BROKER_PARK_MS : MAX_CLIENT_PARK_MS,
      decide: (op) =>
        verifyOnly
          ? { errorCode, missing: verifyPartitions(op, request, topics) }
          : (addPartitions(op, request, topics, generation) ?? { errorCode, missing: [] }),
      refuse: (code) => ({ errorCode: code, missing: [] }),
    })
  }

  /** Adds the group's partition of the offsets topic. */
  addOffsets(
    request: ProducerRequest,
    offsetsPartitionIndex: number,
    call: Call<AddOffsetsToTxnResponse>,
  ): Outcome {
    const topics = [{ name: GROUP_METADATA_TOPIC, partitions: [offsetsPartitionIndex] }]
    return this.#answer(call, {
      transactionalId: request.transactionalId,
      fencedSinceVersion: 2,
      maxParkMs: MAX_CLIENT_PARK_MS,
      decide: (op) =>
        addPartitions(op, request, topics, FIRST_GENERATION) ?? withCode(ErrorCode.NONE),
      refuse: withCode,
    })
  }

  /** The answer waits for the outcome's record, and not for the markers. */
  endTxn(request: EndTxnRequest, call: Call<EndTxnResponse>): Outcome {
    const end =
      call.version >= FIRST_BUMPING_END_VERSION ? endInSecondGeneration : endInFirstGeneration
    return this.#answer(call, {
      transactionalId: request.transactionalId,
      fencedSinceVersion: 2,
      maxParkMs: MAX_CLIENT_PARK_MS,
      decide: (op) => granted(end(op, request)),
      refuse: withoutProducer,
    })
  }

  describeTransaction(transactionalId: string, call: Call<Described>): Outcome {
    const op = this.#begin(call.now)
    op.reply(call.token, describeTransaction(this.state, transactionalId))
    return op.outcome
  }

  listTransactions(filter: ListFilter, call: Call<Listed[]>): Outcome {
    const op = this.#begin(call.now)
    op.reply(call.token, listTransactions(this.state, filter, call.now.wallMs))
    return op.outcome
  }

  #begin(now: Now): Operation {
    return new Operation(this.#parts, this.maxBatchBytes, now)
  }

  #answer<Response>(call: Call<Response>, question: Question<NoInfer<Response>>): Outcome {
    const op = this.#begin(call.now)
    answer(op, call, question)
    return op.outcome
  }
}

/** For what no client will ask for again: if it is refused, it becomes a deadline. */
function insist(op: Operation, action: Action, owner: object = action, name = 'retry'): void {
  try {
    action(op)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    if (error instanceof LimitError) op.note(`A change has to wait. ${error.message}`)
    op.after(DEADLINE_RETRY_MS, owner, name, action)
  }
}

function withCode(errorCode: number): AddOffsetsToTxnResponse {
  return { throttleTimeMs: 0, errorCode }
}

function withoutProducer(errorCode: number): EndTxnResponse {
  return { ...withCode(errorCode), ...NO_PRODUCER }
}

function granted(producer: Producer | typeof AFTER_MARKERS): EndTxnResponse | typeof AFTER_MARKERS {
  if (producer === AFTER_MARKERS) return producer
  const { producerId, producerEpoch } = producer
  return { throttleTimeMs: 0, errorCode: ErrorCode.NONE, producerId, producerEpoch }
}
