import type { Clock } from '../time/clock.js'
import type { FetchTarget } from './fetch-session.js'
import { PartitionRead } from './partition-read.js'
import { NO_LEADER_EPOCH, type Partition } from './partition.js'
import type { DelayedOperation, ParkedOperation, Purgatory } from './purgatory.js'

/** Over all parked fetches, in about 200 MB. A further fetch is answered without waiting. */
const MAX_PARKED_TARGETS = 500_000

export interface FetchPlan {
  readonly clientId: string | null
  readonly targets: readonly FetchTarget[]
  readonly minBytes: number
  readonly maxBytes: number
  readonly maxWaitMs: number
  readonly readCommitted: boolean
  /** The partition to read, or the error for it. */
  locate(target: FetchTarget): Partition | number
  onPark(): void
  /** Gets one read for each target, and must send their ranges. */
  done(reads: readonly PartitionRead[]): void
}

/**
 * Reads a fetch's partitions in order under its byte limit, and again whenever one of them has
 * news, until it has `minBytes` or its time is up.
 */
export class DelayedFetch implements DelayedOperation {
  private reads: PartitionRead[] = []
  private bytes = 0
  private deadlineMs: number | undefined
  private mayWait: boolean
  private parked: ParkedOperation | undefined

  constructor(
    readonly plan: FetchPlan,
    private readonly purgatory: Purgatory,
    private readonly clock: Clock,
  ) {
    this.mayWait = plan.maxWaitMs > 0
  }

  start(): void {
    this.reads = []
    this.bytes = 0
    this.readOn()
  }

  /** Answers with what there is. */
  stopWaiting(): void {
    this.mayWait = false
    this.parked?.resume(true)
  }

  isReady(): boolean {
    return this.reads.some((read) => read.isStale)
  }

  resume(expired: boolean): void {
    if (this.parked !== undefined) this.purgatory.parkedFetchTargets -= this.reads.length
    this.parked = undefined
    if (expired) this.mayWait = false
    this.start()
  }

  /** Returns early when a partition is read on an I/O thread, and goes on when that has ended. */
  private readOn(): void {
    for (;;) {
      const target = this.plan.targets[this.reads.length]
      if (target === undefined) return this.finish()
      if (!this.read(target)) return
    }
  }

  /** Gives whether the read has ended. */
  private read(target: FetchTarget): boolean {
    const { request } = target
    const { readCommitted } = this.plan
    const partition = this.plan.locate(target)
    if (typeof partition === 'number') {
      this.reads.push(new PartitionRead(request, undefined, readCommitted).fail(partition))
      return true
    }
    const read = new PartitionRead(request, partition, readCommitted)
    this.reads.push(read)
    if (request.lastFetchedEpoch > NO_LEADER_EPOCH) read.checkDivergence(request, partition)
    // Most partitions of most fetches are caught up, and need no call into Rust.
    if (read.isUrgent || request.fetchOffset === partition.visibleOffset(readCommitted)) return true

    const maxBytes = Math.min(request.partitionMaxBytes, this.plan.maxBytes - this.bytes)
    const bounds = {
      offset: request.fetchOffset,
      maxBytes: Math.max(0, maxBytes),
      minOneBatch: this.bytes === 0,
      isolation: readCommitted ? 'lastStable' : 'highWatermark',
    } as const
    let ended = false
    let suspended = false
    partition.log.read(bounds, partition.leaderEpoch, (result) => {
      read.accept(result)
      this.bytes += read.bytes
      ended = true
      if (suspended) this.readOn()
    })
    suspended = !ended
    return ended
  }

  private finish(): void {
    const { plan, reads } = this
    if (!this.mayWait || this.bytes >= plan.minBytes || reads.some((read) => read.isUrgent)) {
      return plan.done(reads)
    }
    const partitions = reads.flatMap((read) => read.partition ?? [])
    const isFull = this.purgatory.parkedFetchTargets + reads.length > MAX_PARKED_TARGETS
    if (partitions.length === 0 || isFull) return plan.done(reads)
    // A waiting fetch pins no file.
    for (const read of reads) read.release()
    const nowMs = this.clock.monotonicMs()
    if (this.deadlineMs === undefined) plan.onPark()
    this.deadlineMs ??= nowMs + plan.maxWaitMs
    // Records may have come while an I/O thread was reading.
    if (nowMs >= this.deadlineMs || this.isReady()) return this.resume(nowMs >= this.deadlineMs)
    this.purgatory.parkedFetchTargets += reads.length
    this.parked = this.purgatory.park(this, partitions, this.deadlineMs - nowMs)
  }
}
