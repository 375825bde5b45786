import { BATCH_HEADER_BYTES, RECORD_OVERHEAD_BYTES } from '../coordinator/batch-size.js'
import { LimitError } from '../coordinator/errors.js'
import type { MetadataImage } from '../metadata/image.js'
import type { Marker, VerifiedProducer } from '../native/transactions.js'
import { ErrorCode } from '../protocol/errors.js'
import type { Deadlines } from '../coordinator/deadlines.js'
import type { GroupSettings } from './group-settings.js'
import { MAX_MESSAGE_LENGTH } from './limits.js'
import type { MemberBudget } from './member-budget.js'
import type {
  Now,
  Outcome,
  Proposal,
  Reply,
  ReplyToken,
  TransactionalWrite,
} from '../coordinator/outcome.js'
import type { GroupRecord } from './records/group-record.js'
import { encodeRecord, type EncodedRecord } from './records/record-codec.js'
import type { ShardState } from './shard-state.js'

export type DeadlineAction = (op: Operation) => void

/** The parts of a shard that outlast an operation. */
export interface Shard {
  readonly state: ShardState
  readonly deadlines: Deadlines<DeadlineAction>
  readonly settings: GroupSettings
  readonly budget: MemberBudget
  readonly randomUuid: () => string
}

/** Kafka has no code for this but in OffsetCommit. */
export class TooLargeError extends LimitError {
  constructor(message: string) {
    super(ErrorCode.UNKNOWN_SERVER_ERROR, message)
  }
}

interface OpenSet {
  readonly records: EncodedRecord[]
  bytes: number
}

/** One request, expiry or metadata change: its view of the shard, and the outcome that it gathers. */
export class Operation implements Shard {
  readonly state: ShardState
  readonly deadlines: Deadlines<DeadlineAction>
  readonly settings: GroupSettings
  readonly budget: MemberBudget
  readonly randomUuid: () => string
  readonly #sets: OpenSet[] = []
  readonly #replies: Reply[] = []
  readonly #notes: string[] = []
  #open: OpenSet | undefined
  #proposal: Proposal | undefined
  #undos: (() => void)[] | undefined

  constructor(
    shard: Shard,
    readonly maxBatchBytes: number,
    readonly now: Now,
  ) {
    this.state = shard.state
    this.deadlines = shard.deadlines
    this.settings = shard.settings
    this.budget = shard.budget
    this.randomUuid = shard.randomUuid
  }

  get image(): MetadataImage {
    return this.state.image
  }

  get outcome(): Outcome {
    return {
      recordSets: this.#sets,
      replies: this.#replies,
      notes: this.#notes,
      proposal: this.#proposal,
    }
  }

  get hasProposal(): boolean {
    return this.#proposal !== undefined
  }

  /**
   * Applies the records, and adds them to the set that will be written atomically. Throws
   * TooLargeError, and applies none, if that set would not fit into a batch.
   */
  write(records: readonly GroupRecord[]): void {
    if (records.length === 0) return
    const { encoded, bytes } = this.#encode(records)
    if (!this.#open) this.#sets.push((this.#open = { records: [], bytes: 0 }))
    this.#open.bytes += bytes
    for (const record of encoded) this.#open.records.push(record)
    for (const record of records) {
      this.#undos?.push(this.state.undoOf(record))
      this.state.replay(record)
    }
  }

  /** For records that leave a sound state wherever a crash cuts them off. There may be any number. */
  writeEach(records: Iterable<GroupRecord>): void {
    for (const record of records) {
      this.endSet()
      this.write([record])
    }
    this.endSet()
  }

  /**
   * Ends the operation with a transactional batch. Its records are applied only if the log takes it,
   * and then `answer` gets NONE. Throws what `write` would.
   */
  proposeRecords<Response>(
    records: readonly GroupRecord[],
    producer: VerifiedProducer,
    token: ReplyToken<Response>,
    answer: (errorCode: number) => Response,
  ): void {
    this.#propose({ records: this.#encode(records).encoded, producer }, token, answer, () => {
      for (const record of records) this.state.replay(record, producer.producerId)
    })
  }

  /** Likewise with a marker. The answer is the error code. */
  proposeMarker(marker: Marker, token: ReplyToken<number>): void {
    const apply = () => this.state.offsets.replayMarker(marker.producerId, marker.isCommit)
    this.#propose({ marker }, token, (errorCode) => errorCode, apply)
  }

  /** Throws what `write` would. */
  checkFits(records: readonly GroupRecord[]): void {
    this.#encode(records)
  }

  /** What is written next may go into another batch. */
  endSet(): void {
    this.#open = undefined
  }

  /**
   * For a consumer group's decisions that build on each other's records: if a later one is refused,
   * the earlier ones are taken back. Deadlines and replies are not, so they come afterwards.
   */
  allOrNothing<Result>(decide: () => Result): Result {
    this.endSet()
    const setCount = this.#sets.length
    const undos: (() => void)[] = (this.#undos = [])
    try {
      return decide()
    } catch (error) {
      for (const undo of undos.toReversed()) undo()
      this.#sets.length = setCount
      throw error
    } finally {
      this.#undos = undefined
      this.endSet()
    }
  }

  /** Gives false, with a note, if `write` throws TooLargeError. */
  attempt(what: string, write: () => void): boolean {
    try {
      write()
      return true
    } catch (error) {
      if (!(error instanceof TooLargeError)) throw error
      this.note(`Cannot ${what}. ${error.message}`)
      return false
    }
  }

  reply<Response>(token: ReplyToken<Response>, response: Response): void {
    this.#replies.push({ token, response })
  }

  note(text: string): void {
    this.#notes.push(text.slice(0, MAX_MESSAGE_LENGTH))
  }

  after(delayMs: number, owner: object, name: string, action: DeadlineAction): void {
    // Clients choose most delays. One that is due at once could keep an expiry from ending.
    this.deadlines.set(owner, name, this.now.monotonicMs + Math.max(delayMs, 1), action)
  }

  #propose<Response>(
    write: TransactionalWrite,
    token: ReplyToken<Response>,
    answer: (errorCode: number) => Response,
    apply: () => void,
  ): void {
    const settle = (errorCode: number): Outcome => {
      if (errorCode === ErrorCode.NONE) apply()
      return { recordSets: [], replies: [{ token, response: answer(errorCode) }], notes: [] }
    }
    this.#proposal = { write, settle }
  }

  #encode(records: readonly GroupRecord[]): { encoded: EncodedRecord[]; bytes: number } {
    const room = this.maxBatchBytes - BATCH_HEADER_BYTES - (this.#open?.bytes ?? 0)
    let bytes = 0
    const encoded = records.map((record) => {
      const each = encodeOrRefuse(record)
      bytes += RECORD_OVERHEAD_BYTES + each.key.length + (each.value?.length ?? 0)
      if (bytes <= room) return each
      throw new TooLargeError(
        `The group's records do not fit into one batch of ${this.maxBatchBytes} bytes. ` +
          'Raise max.message.bytes of the topic __consumer_offsets.',
      )
    })
    return { encoded, bytes }
  }
}

/** A string that was not valid UTF-8 grows when it is decoded, and may no longer fit a field. */
function encodeOrRefuse(record: GroupRecord): EncodedRecord {
  try {
    return encodeRecord(record)
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    throw new TooLargeError(`The group's records cannot be stored: ${error.message}.`)
  }
}
