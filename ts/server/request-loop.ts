import { performance } from 'node:perf_hooks'
import type { Engine } from '../native/engine.js'
import type { Purgatory } from '../replication/purgatory.js'
import type { Dispatcher } from './dispatcher.js'

/** After this long, timers, promises and messages get their turn. */
const MAX_TURN_MS = 5
/** So that a stream of finished jobs cannot keep replies from leaving. */
const MAX_COMPLETIONS_PER_BATCH = 256

/** Runs the handlers: one wake-up, then batches of finished jobs, responses, requests, replies. */
export class RequestLoop {
  /** Until it is set, no request is taken. */
  sink: Dispatcher | undefined
  private willSettle = false
  private stopped = false

  constructor(
    private readonly engine: Engine,
    private readonly purgatory: Purgatory,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  readonly turn = (): void => {
    if (this.stopped) return
    const { engine } = this
    const endMs = performance.now() + MAX_TURN_MS
    const { willSettle } = this
    this.willSettle = true
    try {
      do {
        if (performance.now() > endMs) return void setImmediate(this.turn)
        engine.jobs.complete(MAX_COMPLETIONS_PER_BATCH)
        engine.peers.drain()
        if (this.sink !== undefined) engine.requests.drain(this.sink)
        this.settle()
      } while (!engine.control.sleep())
    } catch (error) {
      this.onFailure(error)
    } finally {
      this.willSettle = willSettle
    }
  }

  /** For replies and changes that a timer or a promise makes between turns. */
  settleSoon(): void {
    if (this.willSettle) return
    this.willSettle = true
    queueMicrotask(() => {
      try {
        if (!this.stopped) this.settle()
      } catch (error) {
        this.onFailure(error)
      } finally {
        this.willSettle = false
      }
    })
  }

  stop(): void {
    this.stopped = true
  }

  private settle(): void {
    this.sink?.held.resumeReady()
    this.purgatory.resumeReady()
    this.engine.replies.flush()
  }
}
