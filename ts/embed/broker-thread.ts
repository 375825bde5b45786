/// <reference lib="es2024.sharedmemory" />
import { Console } from 'node:console'
import { Worker } from 'node:worker_threads'
import { StartError } from '../config/start-error.js'
import { messageOf } from '../logging/error-message.js'
import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import type { ToHost, ToWorker, WorkerPlan } from './messages.js'

interface Waiter<Value> {
  resolve(value: Value): void
  reject(error: Error): void
}

/** The host's end of a broker's worker thread. Whatever happens there, nothing is thrown here. */
export class BrokerThread {
  /** Gives the bootstrap servers. It rejects only once the thread has ended. */
  readonly ready: Promise<string[]>
  /** Resolves when the thread has ended, with the failure if that was the reason. */
  readonly ended: Promise<Error | undefined>
  readonly #worker: Worker
  readonly #stopDeadlineMs: number
  readonly #metricsWaiters: Waiter<BrokerMetrics>[] = []
  #failure: Error | undefined
  #isEnding = false

  constructor(entryFile: string, plan: WorkerPlan, stopDeadlineMs: number) {
    this.#stopDeadlineMs = stopDeadlineMs
    this.#worker = new Worker(entryFile, {
      name: 'klamm',
      workerData: plan,
      execArgv: [],
      env: environmentWithoutLoaders(),
      stderr: true,
    })
    forwardLogs(this.#worker)
    this.#worker.on('error', (error) => {
      this.#failure ??= new Error(messageOf(error), { cause: error })
    })
    this.ended = new Promise((resolve) => {
      this.#worker.once('exit', (code) => resolve(this.#onExit(code)))
    })
    this.ready = new Promise((resolve, reject) => {
      this.#worker.on('message', (message: ToHost) => this.#onMessage(message, resolve))
      void this.ended.then(() => reject(this.#failure))
    })
  }

  metrics(): Promise<BrokerMetrics> {
    return new Promise((resolve, reject) => {
      if (this.#isEnding) {
        reject(this.#stoppedError())
      } else {
        this.#metricsWaiters.push({ resolve, reject })
        this.#send('metrics')
      }
    })
  }

  /** Asks the broker to stop, and ends the thread by force if it outstays the deadline. */
  stop(): void {
    if (this.#isEnding) return
    this.#isEnding = true
    this.#send('stop')
    void this.#terminateAtDeadline()
  }

  #send(message: ToWorker): void {
    this.#worker.postMessage(message)
  }

  #onMessage(message: ToHost, onReady: (bootstrapServers: string[]) => void): void {
    switch (message.kind) {
      case 'ready':
        onReady([...message.bootstrapServers])
        break
      case 'metrics':
        this.#metricsWaiters.shift()?.resolve(message.metrics)
        break
      case 'failed':
        this.#failure = message.isStartError ? new StartError(message.error.message) : message.error
        this.stop()
        break
    }
  }

  #onExit(code: number): Error | undefined {
    if (!this.#isEnding) {
      this.#failure ??= new Error(`The broker's thread ended with code ${code}`)
    } else if (code !== 0) {
      this.#failure ??= new Error(
        `The broker did not stop within ${this.#stopDeadlineMs} ms, so its thread was terminated`,
      )
    }
    this.#isEnding = true
    for (const waiter of this.#metricsWaiters.splice(0)) waiter.reject(this.#stoppedError())
    return this.#failure
  }

  #stoppedError(): Error {
    return this.#failure === undefined
      ? new Error('The broker has been stopped')
      : new Error(`The broker has failed: ${this.#failure.message}`, { cause: this.#failure })
  }

  async #terminateAtDeadline(): Promise<void> {
    // Fake timers would hold a setTimeout back for ever, or fire it at once. None fakes this wait.
    const cell = new Int32Array(new SharedArrayBuffer(4))
    void this.ended.then(() => Atomics.notify(cell, 0))
    const outcome = await Atomics.waitAsync(cell, 0, 0, this.#stopDeadlineMs).value
    if (outcome === 'timed-out') await this.#worker.terminate()
  }
}

/** The host's loaders and instrumentation stay out, but for Yarn's, without which no import works. */
function environmentWithoutLoaders(): NodeJS.ProcessEnv {
  const { NODE_OPTIONS: _, ...rest } = process.env
  return process.versions['pnp'] === undefined ? rest : { ...process.env }
}

function forwardLogs(worker: Worker): void {
  // A Console, unlike a pipe() between the streams, ignores a standard error that has been closed.
  const output = new Console(process.stderr)
  worker.stderr.setEncoding('utf8').on('data', (lines: string) => output.log('%s', lines.trimEnd()))
}
