import { messageOf } from '../logging/error-message.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { RETRY_FOR_MS } from './cluster-client.js'
import { isPassing } from './errors.js'

/** A quicker failover is not worth a word. */
const TELL_AFTER_MS = 3000

/** What Produce and Fetch also answer while replicas move. New metadata tells of a deleted topic. */
const PASSING_CODES: ReadonlySet<number> = new Set([
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.INCONSISTENT_TOPIC_ID,
  ErrorCode.REPLICA_NOT_AVAILABLE,
  ErrorCode.NOT_ENOUGH_REPLICAS,
  ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND,
  ErrorCode.KAFKA_STORAGE_ERROR,
])

/** Takes a sentence for the user about something that does not stop the work. */
export type Notify = (notice: string) => void

/** For how long each partition has been failing. */
export class Outages {
  readonly #notify: Notify
  readonly #startsMs = new Map<number, number>()
  #hasTold = false

  constructor(notify: Notify) {
    this.#notify = notify
  }

  /** Throws the error, unless it is worth another try. */
  endure(partition: number, error: unknown): void {
    const mayPass = isPassing(error) || (error instanceof ApiError && PASSING_CODES.has(error.code))
    const nowMs = performance.now()
    const startMs = this.#startsMs.get(partition) ?? nowMs
    if (!mayPass || nowMs - startMs > RETRY_FOR_MS) throw error
    this.#startsMs.set(partition, startMs)
    if (this.#hasTold || nowMs - startMs < TELL_AFTER_MS) return
    this.#hasTold = true
    this.#notify(`${messageOf(error)}. Trying for ${RETRY_FOR_MS / 1000} s in all.`)
  }

  end(partition: number): void {
    this.#startsMs.delete(partition)
    if (this.#startsMs.size === 0) this.#hasTold = false
  }
}
