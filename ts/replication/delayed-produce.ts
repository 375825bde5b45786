import { ErrorCode } from '../protocol/errors.js'
import { ACKS_ALL } from '../protocol/field-values.js'
import type { Partition } from './partition.js'
import type { DelayedOperation, Purgatory } from './purgatory.js'

/** A batch that is in the leader's log, but not yet as safe as its producer asked. */
export interface UnacknowledgedBatch {
  readonly partition: Partition
  /** The epoch in which it was appended. In a later one it may have been overwritten. */
  readonly leaderEpoch: number
  /** The partition's count when it was appended. */
  readonly failedSyncs: number
  readonly lastOffset: number
  readonly acks: number
  /** Whether to go on waiting while the ISR is too small for the high watermark to move. */
  readonly isPatient?: boolean
  fail(errorCode: number): void
}

export function isAcknowledgeable(partition: Partition, lastOffset: number, acks: number): boolean {
  return lastOffset < (acks === ACKS_ALL ? partition.highWatermark : partition.durableOffset)
}

/** Waits for a request's batches to be synced or replicated. */
export class DelayedProduce implements DelayedOperation {
  constructor(
    private readonly waiting: UnacknowledgedBatch[],
    private readonly done: () => void,
  ) {}

  start(purgatory: Purgatory, timeoutMs: number): void {
    if (this.isReady()) return this.done()
    const partitions = this.waiting.map((batch) => batch.partition)
    purgatory.park(this, partitions, timeoutMs)
  }

  isReady(): boolean {
    const { waiting } = this
    let kept = 0
    for (const batch of waiting) if (!settle(batch)) waiting[kept++] = batch
    while (waiting.length > kept) waiting.pop()
    return kept === 0
  }

  resume(): void {
    if (!this.isReady()) for (const batch of this.waiting) batch.fail(ErrorCode.REQUEST_TIMED_OUT)
    this.done()
  }
}

/** Gives whether the batch has its outcome. */
function settle(batch: UnacknowledgedBatch): boolean {
  const { partition, leaderEpoch, lastOffset, acks } = batch
  if (partition.leaderEpoch !== leaderEpoch) {
    batch.fail(ErrorCode.NOT_LEADER_OR_FOLLOWER)
  } else if (isAcknowledgeable(partition, lastOffset, acks)) {
    return true
  } else if (acks === ACKS_ALL && !partition.hasMinIsr && batch.isPatient !== true) {
    batch.fail(ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND)
  } else if (partition.failedSyncs === batch.failedSyncs) {
    return false
  } else {
    batch.fail(ErrorCode.KAFKA_STORAGE_ERROR)
  }
  return true
}
