import type { ReadResult } from '../native/job-result.js'
import { ErrorCode } from '../protocol/errors.js'
import type {
  AbortedTransaction,
  EpochEndOffset,
  FetchPartition,
  PartitionData,
} from '../protocol/generated/fetch.js'
import type { RecordsRef } from '../protocol/records.js'
import { NO_LEADER_EPOCH, type Partition } from './partition.js'

/** Never null: librdkafka and sarama take a null records field for a protocol error. */
const NO_RECORDS = Buffer.alloc(0)
const NO_PREFERRED_REPLICA = -1

export function emptyPartitionData(partitionIndex: number): PartitionData {
  return {
    partitionIndex,
    errorCode: ErrorCode.NONE,
    highWatermark: -1,
    lastStableOffset: -1,
    logStartOffset: -1,
    abortedTransactions: null,
    preferredReadReplica: NO_PREFERRED_REPLICA,
    records: NO_RECORDS,
  }
}

/**
 * Where the fetcher's log parts from this one (KIP-595), or the error if that cannot be told.
 * Undefined if its last batch is in this log.
 */
export function divergenceOf(
  { lastFetchedEpoch, fetchOffset }: FetchPartition,
  partition: Partition,
): EpochEndOffset | number | undefined {
  if (fetchOffset < partition.logStartOffset) return ErrorCode.OFFSET_OUT_OF_RANGE
  const isWithin = fetchOffset <= partition.logEndOffset
  if (lastFetchedEpoch <= NO_LEADER_EPOCH)
    return isWithin ? undefined : ErrorCode.OFFSET_OUT_OF_RANGE
  if (lastFetchedEpoch === partition.leaderEpoch && isWithin) return undefined
  const end = partition.log.endOfEpoch(lastFetchedEpoch)
  if (end === null) return ErrorCode.OFFSET_OUT_OF_RANGE
  const parts = end.leaderEpoch < lastFetchedEpoch || end.endOffset < fetchOffset
  return parts ? { epoch: end.leaderEpoch, endOffset: end.endOffset } : undefined
}

/** The log has them in the order of their markers. KafkaJS looks only at the head of the list. */
function byFirstOffset(a: AbortedTransaction, b: AbortedTransaction): number {
  return a.firstOffset - b.firstOffset
}

/** What a client's fetch found in one partition. */
export class PartitionRead {
  readonly data: PartitionData
  readonly fetchOffset: number
  readonly leaderEpoch: number
  /** Whether records that the client may read were left for a later fetch in another segment. */
  stoppedAtSegmentEnd = false
  private range: RecordsRef | undefined
  private readonly visibleOffset: number

  constructor(
    request: FetchPartition,
    readonly partition: Partition | undefined,
    private readonly readCommitted: boolean,
  ) {
    this.fetchOffset = request.fetchOffset
    this.leaderEpoch = partition?.leaderEpoch ?? NO_LEADER_EPOCH
    this.visibleOffset = partition?.visibleOffset(readCommitted) ?? -1
    const data = (this.data = emptyPartitionData(request.partition))
    if (readCommitted) data.abortedTransactions = []
    if (partition === undefined) return
    data.highWatermark = partition.highWatermark
    data.lastStableOffset = partition.lastStableOffset
    data.logStartOffset = partition.logStartOffset
  }

  get bytes(): number {
    return this.range?.length ?? 0
  }

  /** Whether waiting would do the client no good. */
  get isUrgent(): boolean {
    const { errorCode, divergingEpoch } = this.data
    if (errorCode === ErrorCode.NONE)
      return divergingEpoch !== undefined || this.stoppedAtSegmentEnd
    // As in Kafka: else a consumer that still names one deleted topic would fetch without a pause.
    return (
      errorCode !== ErrorCode.UNKNOWN_TOPIC_OR_PARTITION && errorCode !== ErrorCode.UNKNOWN_TOPIC_ID
    )
  }

  /** Whether reading again could give something else. */
  get isStale(): boolean {
    const { partition } = this
    return (
      partition !== undefined &&
      (partition.leaderEpoch !== this.leaderEpoch ||
        partition.visibleOffset(this.readCommitted) !== this.visibleOffset)
    )
  }

  fail(errorCode: number): this {
    const { data } = this
    data.errorCode = errorCode
    data.highWatermark = data.lastStableOffset = data.logStartOffset = -1
    data.abortedTransactions = null
    return this
  }

  /** Takes the offsets and the aborted transactions with the range, so that they are of one moment. */
  accept(result: ReadResult): void {
    if (result.errorCode !== ErrorCode.NONE) {
      this.fail(result.errorCode)
      return this.partition?.checkForDamage()
    }
    const { data } = this
    data.highWatermark = result.highWatermark
    data.lastStableOffset = result.lastStableOffset
    data.logStartOffset = result.logStartOffset
    this.stoppedAtSegmentEnd = result.stoppedAtSegmentEnd
    const range = result.range()
    if (range.length === 0) return
    data.records = this.range = range
    if (this.readCommitted) {
      data.abortedTransactions = result.abortedTransactions().toSorted(byFirstOffset)
    }
  }

  /** For a read that will not be sent. */
  release(): void {
    if (this.range !== undefined) this.partition?.log.releaseRange(this.range)
    this.range = undefined
  }

  checkDivergence(request: FetchPartition, partition: Partition): void {
    const divergence = divergenceOf(request, partition)
    if (typeof divergence === 'number') {
      this.fail(divergence)
    } else if (divergence !== undefined) {
      this.data.divergingEpoch = divergence
      this.data.abortedTransactions = null
    }
  }
}
