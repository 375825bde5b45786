import type { NativeEngine } from '#addon'
import type { RecordsRef } from '../protocol/records.js'
import { type AppendResult, JobResult, RESULT_FIELDS } from './job-result.js'
import type { Jobs } from './jobs.js'

/** Log, frame, position, length, leader epoch, source: see crates/binding/src/engine/appends.rs. */
const APPEND_FIELDS = 6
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
  private callbacks: Callback[] = []

  constructor(
    private readonly native: NativeEngine,
    private readonly jobs: Jobs,
  ) {
    this.result = new JobResult(native, MAX_APPENDS)
  }

  /** `done` never runs before this returns, and may not add another append. */
  add(
    log: number,
    frame: number,
    records: RecordsRef,
    leaderEpoch: number,
    source: Source,
    done: Callback,
  ): void {
    if (this.callbacks.length === MAX_APPENDS) this.flush()
    const { fields } = this
    const at = APPEND_FIELDS * (this.callbacks.push(done) - 1)
    fields[at] = log
    fields[at + 1] = frame
    fields[at + 2] = records.ref
    fields[at + 3] = records.length
    fields[at + 4] = leaderEpoch
    fields[at + 5] = source
  }

  /** Before the frames are released. */
  flush(): void {
    const { callbacks, jobs, result } = this
    if (callbacks.length === 0) return
    this.callbacks = []
    const firstToken = jobs.reserveTokens(callbacks.length)
    this.native.append(firstToken, this.fields, callbacks.length, result.fields)
    let row = 0
    for (const done of callbacks) {
      result.start = RESULT_FIELDS * row
      if (result.isPending) jobs.awaitReserved(firstToken + row, done)
      else done(result)
      row++
    }
  }
}
