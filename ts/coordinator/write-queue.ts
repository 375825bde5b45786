import type { InternalLog } from '../replication/internal-log.js'
import type { RecordSet, Reply } from './outcome.js'
import { BATCH_HEADER_BYTES } from './batch-size.js'

/** Requests that wait for a write are bounded, but a client can leave and send another. */
const MAX_QUEUED_BYTES = 64 * 1024 * 1024
const MAX_QUEUED_REPLIES = 200_000

/** Record sets that go into one append, and the replies that need nothing later. */
interface Batch {
  readonly sets: RecordSet[]
  readonly replies: Reply[]
  bytes: number
}

/** Appends records one batch at a time, and holds each reply until all before it is committed. */
export class WriteQueue {
  /** The first is being written, or is about to be. */
  private readonly batches: Batch[] = []
  /** The last batch, until its write starts. */
  private open: Batch | undefined
  private queuedBytes = 0
  private queuedReplies = 0
  private writing: Promise<void> | undefined
  private isClosed = false

  /** After `onError`, which gets the replies that waited for the failed batch, nothing is written. */
  constructor(
    private readonly log: Pick<InternalLog, 'append' | 'maxBatchBytes'>,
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
    // Later, so that the requests of one turn of the loop share a batch.
    this.writing ??= Promise.resolve().then(() => this.writeAll())
  }

  /** Drops what is queued. Resolves when no append is in flight. */
  close(): Promise<void> {
    this.isClosed = true
    return this.writing ?? Promise.resolve()
  }

  private pack(set: RecordSet): void {
    if (this.open === undefined || this.open.bytes + set.bytes > this.log.maxBatchBytes) {
      this.open = { sets: [], replies: [], bytes: BATCH_HEADER_BYTES }
      this.batches.push(this.open)
      this.queuedBytes += BATCH_HEADER_BYTES
    }
    this.open.sets.push(set)
    this.open.bytes += set.bytes
    this.queuedBytes += set.bytes
  }

  private async writeAll(): Promise<void> {
    for (let batch = this.batches[0]; batch && !this.isClosed; batch = this.batches[0]) {
      if (batch === this.open) this.open = undefined
      try {
        await this.log.append(batch.sets.flatMap((set) => set.records))
      } catch (error) {
        if (!this.isClosed) this.onError(error, batch.replies)
        return
      }
      if (this.isClosed) return
      this.batches.shift()
      this.queuedBytes -= batch.bytes
      this.queuedReplies -= batch.replies.length
      this.onCommit()
      send(batch.replies)
    }
    this.writing = undefined
  }
}

function send(replies: readonly Reply[]): void {
  for (const { token, response } of replies) token.send(response)
}
