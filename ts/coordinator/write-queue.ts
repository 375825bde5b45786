import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { InternalLog, KeyValue } from '../replication/internal-log.js'
import { BATCH_HEADER_BYTES } from './batch-size.js'
import type { RecordSet, Reply, TransactionalWrite } from './outcome.js'

/** Requests that wait for a write are bounded, but a client can leave and send another. */
const MAX_QUEUED_BYTES = 64 * 1024 * 1024
const MAX_QUEUED_REPLIES = 200_000

/** With these the log has stored nothing, and is sound. */
const REFUSALS = new Set<number>([
  ErrorCode.INVALID_PRODUCER_EPOCH,
  ErrorCode.INVALID_TXN_STATE,
  ErrorCode.TRANSACTION_COORDINATOR_FENCED,
  ErrorCode.INVALID_RECORD,
  ErrorCode.NOT_ENOUGH_REPLICAS,
])

interface Proposed {
  readonly write: TransactionalWrite
  readonly onVerdict: (errorCode: number) => void
}

/** Record sets that go into one append, or a proposal, and the replies that need nothing later. */
interface Batch {
  readonly sets: RecordSet[]
  readonly proposed: Proposed | undefined
  readonly replies: Reply[]
  bytes: number
  /** It is committed, or was refused. */
  isDone: boolean
}

/**
 * Appends batches in order, and holds each reply until all before it is committed. A batch grows
 * until the one before it is committed, unless a proposal waits behind it.
 */
export class WriteQueue {
  /** All whose replies are not sent. */
  private readonly batches: Batch[] = []
  /** The last of `batches`, whose appends have not started. */
  private readonly unwritten: Batch[] = []
  private queuedBytes = 0
  private queuedReplies = 0
  private writing: Promise<void> | undefined
  private isClosed = false

  /** After `onError`, which gets the replies that waited for the failed batch, nothing is written. */
  constructor(
    private readonly log: Pick<
      InternalLog,
      'write' | 'writeMarker' | 'committed' | 'maxBatchBytes'
    >,
    private readonly onCommit: () => void,
    private readonly onError: (error: unknown, replies: readonly Reply[]) => void,
  ) {}

  get isFull(): boolean {
    return this.queuedBytes > MAX_QUEUED_BYTES || this.queuedReplies > MAX_QUEUED_REPLIES
  }

  add(sets: readonly RecordSet[], replies: readonly Reply[]): void {
    for (const set of sets) this.pack(set)
    const last = this.batches.at(-1)
    if (last === undefined) return send(replies)
    for (const reply of replies) last.replies.push(reply)
    this.queuedReplies += replies.length
    this.wake()
  }

  /**
   * `onVerdict` gets NONE as soon as the write is in the log, or the code of its refusal. Add nothing
   * before that. Replies that are added from then on wait for its commit.
   */
  propose(write: TransactionalWrite, onVerdict: (errorCode: number) => void): void {
    this.begin({ write, onVerdict })
    this.wake()
  }

  /** Drops what is queued. Resolves when no append is in flight. */
  close(): Promise<void> {
    this.isClosed = true
    return this.writing ?? Promise.resolve()
  }

  private pack(set: RecordSet): void {
    let open = this.unwritten.at(-1)
    if (open === undefined || open.bytes + set.bytes > this.log.maxBatchBytes) open = this.begin()
    open.sets.push(set)
    open.bytes += set.bytes
    this.queuedBytes += set.bytes
  }

  private begin(proposed?: Proposed): Batch {
    const batch: Batch = {
      sets: [],
      proposed,
      replies: [],
      bytes: BATCH_HEADER_BYTES,
      isDone: false,
    }
    this.batches.push(batch)
    this.unwritten.push(batch)
    this.queuedBytes += batch.bytes
    return batch
  }

  /** The shard stands still until a proposal is appended, so that never waits for replication. */
  private get mayWrite(): boolean {
    const { unwritten, batches } = this
    if (this.isClosed || unwritten.length === 0) return false
    return unwritten.length === batches.length || unwritten.at(-1)!.proposed !== undefined
  }

  private wake(): void {
    // Later, so that the requests of one turn of the loop share a batch.
    if (this.mayWrite) this.writing ??= Promise.resolve().then(() => this.writeAll())
  }

  private async writeAll(): Promise<void> {
    while (this.mayWrite) {
      const batch = this.unwritten.shift()!
      let errorCode: number = ErrorCode.NONE
      try {
        this.awaitCommit(batch, await this.append(batch))
      } catch (error) {
        const isRefusal = batch.proposed && error instanceof ApiError && REFUSALS.has(error.code)
        if (!isRefusal) return this.fail(batch, error)
        errorCode = error.code
      }
      if (!this.isClosed) batch.proposed?.onVerdict(errorCode)
      if (errorCode !== ErrorCode.NONE) this.finish(batch)
    }
    this.writing = undefined
  }

  /** Gives the batch's last offset. */
  private append({ sets, proposed }: Batch): Promise<number> {
    if (!proposed) {
      const records: KeyValue[] = []
      for (const set of sets) for (const record of set.records) records.push(record)
      return this.log.write(records)
    }
    const { write } = proposed
    if ('marker' in write) return this.log.writeMarker(write.marker)
    return this.log.write(write.records, write.producer)
  }

  private awaitCommit(batch: Batch, lastOffset: number): void {
    if (this.isClosed) return
    this.log.committed(lastOffset).then(
      () => {
        if (!this.isClosed) this.onCommit()
        this.finish(batch)
      },
      (error: unknown) => this.fail(batch, error),
    )
  }

  private finish(batch: Batch): void {
    batch.isDone = true
    while (!this.isClosed && this.batches[0]?.isDone) {
      const { bytes, replies } = this.batches.shift()!
      this.queuedBytes -= bytes
      this.queuedReplies -= replies.length
      send(replies)
    }
    this.wake()
  }

  private fail({ replies }: Batch, error: unknown): void {
    if (this.isClosed) return
    this.isClosed = true
    this.onError(error, replies)
  }
}

function send(replies: readonly Reply[]): void {
  for (const { token, response } of replies) token.send(response)
}
