import type { NativeEngine } from '#addon'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { JobResult } from './job-result.js'

const NO_COMPLETION = -1
const MAINTENANCE_FAILED = -2

type Callback = (result: JobResult) => void

/** Stored records are lost. Unlike after other disk errors, trying again cannot help. */
export class DamagedLogError extends ApiError {}

/** The jobs that are with the I/O threads, and who waits for each. */
export class Jobs {
  readonly result: JobResult
  /** To name the next job. It is used up by `await`. */
  token = 0
  /** By token. A Map that churns this fast keeps its dead entries alive until a full collection. */
  private readonly callbacks: (Callback | undefined)[] = []
  private readonly freeTokens: number[] = []
  private readonly rejecters = new Set<(fault: Error) => void>()
  private fault: Error | undefined

  constructor(
    private readonly native: NativeEngine,
    private readonly onDiskError: (message: string) => void,
  ) {
    this.result = new JobResult(native)
  }

  /** Has `callback` called when the job that was just given `token` ends. */
  await(callback: Callback): void {
    this.callbacks[this.token] = callback
    this.token = this.freeTokens.pop() ?? this.callbacks.length
  }

  /** Gives the callback of a job that has ended. */
  take(token: number): Callback {
    const callback = this.callbacks[token]
    if (callback === undefined) throw new Error(`job ${token} ended, but nobody started it`)
    this.callbacks[token] = undefined
    this.freeTokens.push(token)
    return callback
  }

  /** Like `await`, for jobs off the hot path. A failure rejects with an ApiError. */
  promise<Value>(read: (result: JobResult) => Value): Promise<Value> {
    return new Promise((resolve, reject) => {
      if (this.fault !== undefined) return reject(this.fault)
      this.rejecters.add(reject)
      this.await((result) => {
        this.rejecters.delete(reject)
        if (result.errorCode === ErrorCode.NONE) return resolve(read(result))
        const { message, isDamage } = result.failure()
        reject(new (isDamage ? DamagedLogError : ApiError)(result.errorCode, message))
      })
    })
  }

  /** Rejects every promise, now and later: after a fault, a job may never end. */
  abandon(fault: Error): void {
    this.fault = fault
    for (const reject of this.rejecters) reject(fault)
  }

  /** Gives `callback` the result that the engine has just written. */
  deliver(callback: Callback): void {
    if (this.result.errorCode === ErrorCode.KAFKA_STORAGE_ERROR) this.reportFailure()
    callback(this.result)
  }

  /** Runs the callbacks of up to `max` jobs that have ended. */
  complete(max: number): void {
    for (let left = max; left > 0; left--) {
      const token = this.native.nextCompletion(this.result.fields)
      if (token === NO_COMPLETION) return
      if (token === MAINTENANCE_FAILED) {
        this.reportFailure()
        continue
      }
      this.deliver(this.take(token))
    }
  }

  private reportFailure(): void {
    this.onDiskError(this.result.failure().message)
  }
}
