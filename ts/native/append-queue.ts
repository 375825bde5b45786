import type { NativeEngine } from '#addon'
import type { RecordsRef } from '../protocol/records.js'
import { type AppendResult, JobResult, RESULT_FIELDS } from './job-result.js'
import type { Jobs } from './jobs.js'
import type { Verification } from './transactions.js'

/** As `add` writes them: see crates/binding/src/engine/appends.rs. */
const APPEND_FIELDS = 11
/** Their results take about as much as a core's own cache holds. */
const MAX_APPENDS = 1024

export const Source = { PRODUCER: 0, PRODUCER_WITH_ZSTD: 1, LEADER: 2 } as const
export type Source = (typeof Source)[keyof typeof Source]

type Callback = (result: AppendResult) => void

/**
 * Collects the appends of one batch of requests or responses. They cross into Rust in one call,
 * and those to one partition share a write.
 */
export class AppendQueue {
  private readonly fields = new Int32Array(MAX_APPENDS * APPEND_FIELDS)
  private readonly result: JobResult
  private count = 0

  constructor(
    private readonly native: NativeEngine,
    private readonly jobs: Jobs,
  ) {
    this.result = new JobResult(native, MAX_APPENDS)
  }

  get isEmpty(): boolean {
    return this.count === 0
  }

  /** `done` runs at a flush or later, and may not add another append. */
  add(
    log: number,
    frame: number,
    records: RecordsRef,
    leaderEpoch: number,
    source: Source,
    done: Callback,
    verification?: Verification,
  ): void {
    if (this.count === MAX_APPENDS) this.flush()
    const { fields, jobs } = this
    const at = APPEND_FIELDS * this.count++
    fields[at] = jobs.token
    fields[at + 1] = log
    fields[at + 2] = frame
    fields[at + 3] = records.ref
    fields[at + 4] = records.length
    fields[at + 5] = leaderEpoch
    fields[at + 6] = source
    const verifiedFromOffset = verification?.verifiedFromOffset ?? -1
    fields[at + 7] = verification?.transactionVersion ?? 0
    fields[at + 8] = Math.floor(verifiedFromOffset / 2 ** 32)
    fields[at + 9] = verifiedFromOffset
    fields[at + 10] = verification?.coordinatorEpoch ?? -1
    jobs.await(done)
  }

  /** Before the frames are released. */
  flush(): void {
    const { count, fields, jobs, result } = this
    if (count === 0) return
    this.count = 0
    this.native.append(fields, count, result.fields)
    for (let row = 0; row < count; row++) {
      result.start = RESULT_FIELDS * row
      if (!result.isPending) jobs.take(fields[APPEND_FIELDS * row] ?? -1)(result)
    }
  }
}
