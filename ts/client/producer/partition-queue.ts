import { encodeBatch, type BatchOptions, type RecordContent } from '../../native/record-batches.js'

/** Half of the default `max.message.bytes`. */
const BATCH_BYTES_MAX = 512 * 1024
const SEQUENCE_LIMIT = 2 ** 31

export type Identity = Omit<BatchOptions, 'baseSequence'>

export interface QueuedRecord {
  readonly content: RecordContent
  readonly sizeBytes: number
  readonly ordinal: number
}

export interface SealedBatch {
  readonly bytes: Buffer
  readonly count: number
  /** The sum of its records' `sizeBytes`. */
  readonly recordBytes: number
}

/** What one partition has acknowledged. Other producers' records may lie between the offsets. */
export interface Delivery {
  readonly partition: number
  readonly records: number
  readonly firstOffset: number
  readonly lastOffset: number
}

/**
 * One partition's records that wait for an acknowledgement. One batch is under way at a time, and
 * every retry has the same bytes, so that the broker can tell a duplicate.
 */
export class PartitionQueue {
  readonly records: QueuedRecord[] = []
  isUnderWay = false
  delivery: Delivery | undefined
  #batch: SealedBatch | undefined
  #batchBytesMax = BATCH_BYTES_MAX
  #sequence = 0

  constructor(
    readonly partition: number,
    private readonly identity: Identity,
  ) {}

  /** The first records. It stays the same until it is acknowledged or split. */
  get batch(): SealedBatch {
    return (this.#batch ??= this.#seal())
  }

  acknowledge(baseOffset: number): void {
    const { count } = this.batch
    this.#batch = undefined
    this.#sequence = (this.#sequence + count) % SEQUENCE_LIMIT
    this.records.splice(0, count)
    this.delivery = {
      partition: this.partition,
      records: (this.delivery?.records ?? 0) + count,
      firstOffset: this.delivery?.firstOffset ?? baseOffset,
      lastOffset: baseOffset + count - 1,
    }
  }

  /** For a batch that the topic finds too large. Later ones are smaller too. */
  split(): void {
    this.#batchBytesMax = this.batch.recordBytes / 2
    this.#batch = undefined
  }

  #seal(): SealedBatch {
    const contents: RecordContent[] = []
    let recordBytes = 0
    for (const { content, sizeBytes } of this.records) {
      if (contents.length > 0 && recordBytes + sizeBytes > this.#batchBytesMax) break
      contents.push(content)
      recordBytes += sizeBytes
    }
    const bytes = encodeBatch(contents, { ...this.identity, baseSequence: this.#sequence })
    return { bytes, count: contents.length, recordBytes }
  }
}
