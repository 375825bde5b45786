import { Console } from 'node:console'
import { join } from 'node:path'
import type { Writable } from 'node:stream'
import { MessagePort, Worker } from 'node:worker_threads'
import { messageOf } from '../logging/error-message.js'
import { UNREAD_BYTES_MAX } from '../logging/stream-logger.js'
import type { Barrier } from './barrier.js'
import { Caller, revive, type Methods } from './calls.js'
import type { ToHost, ToWorker } from './messages.js'
import { elapses } from './real-time.js'

/** A stop syncs what is still in the page cache, which on a slow disk can be gigabytes. */
const STOP_DEADLINE_MS = 60_000

export interface ThreadOptions {
  /** What messages call it, such as "The broker". */
  readonly title: string
  /** It calls `runService`. */
  readonly entryFile: string
  readonly plan: object
  /** The ports within the plan. */
  readonly ports?: MessagePort[]
  readonly logOutput: Writable
  readonly stopDeadlineMs?: number
}

/** The host's end of a broker's or a store's thread. Whatever happens there, nothing is thrown here. */
export class ServiceThread<Ready, Calls extends Methods<Calls>> {
  /** It rejects only once the thread has ended. */
  readonly ready: Promise<Ready>
  /** Resolves when the thread has ended, with the failure if that was the reason. */
  readonly ended: Promise<Error | undefined>
  readonly calls: Caller<Calls>
  readonly #worker: Worker
  readonly #title: string
  readonly #stopDeadlineMs: number
  #failure: Error | undefined
  #isEnding = false
  #isKilled = false

  constructor({ title, entryFile, plan, ports = [], logOutput, stopDeadlineMs }: ThreadOptions) {
    this.#title = title
    this.#stopDeadlineMs = stopDeadlineMs ?? STOP_DEADLINE_MS
    this.#worker = new Worker(join(__dirname, 'thread-entry.js'), {
      name: 'klamm',
      argv: [entryFile],
      workerData: plan,
      transferList: ports,
      execArgv: [],
      env: environmentWithoutLoaders(),
      stderr: true,
    })
    forwardLogs(this.#worker, logOutput)
    this.calls = new Caller((call) => {
      if (this.#isEnding) throw this.#stoppedError()
      const portsInCall = call.args.filter((argument) => argument instanceof MessagePort)
      this.#worker.postMessage(call satisfies ToWorker, portsInCall)
    })
    this.#worker.on('error', (error) => {
      this.#failure ??= new Error(messageOf(error), { cause: error })
    })
    this.ended = new Promise((resolve) => {
      this.#worker.once('exit', (code) => resolve(this.#onExit(code)))
    })
    this.ready = new Promise((resolve, reject) => {
      this.#worker.on('message', (message: ToHost<Ready>) => this.#onMessage(message, resolve))
      void this.ended.then(() => reject(this.#failure ?? this.#stoppedError()))
    })
  }

  get isEnding(): boolean {
    return this.#isEnding
  }

  /** Asks the service to stop, and ends the thread by force if it outstays the deadline. */
  stop(barrier?: Barrier): void {
    if (this.#isEnding) return
    this.#isEnding = true
    this.#worker.postMessage({ kind: 'stop', barrier } satisfies ToWorker)
    void this.#terminateAtDeadline()
  }

  /** The addon closes its sockets and files as the thread ends, and syncs nothing. */
  kill(): void {
    this.#isEnding = this.#isKilled = true
    void this.#worker.terminate()
  }

  #onMessage(message: ToHost<Ready>, onReady: (value: Ready) => void): void {
    switch (message.kind) {
      case 'ready':
        return onReady(message.value)
      case 'answer':
        return this.calls.onAnswer(message)
      case 'failed':
        this.#failure = revive(message)
        return this.stop()
    }
  }

  #onExit(code: number): Error | undefined {
    if (!this.#isEnding) {
      this.#failure ??= new Error(`${this.#title}'s thread ended with code ${code}`)
    } else if (code !== 0 && !this.#isKilled) {
      this.#failure ??= new Error(
        `${this.#title} did not stop within ${this.#stopDeadlineMs} ms, so its thread was terminated`,
      )
    }
    this.#isEnding = true
    this.calls.end(this.#stoppedError())
    return this.#failure
  }

  #stoppedError(): Error {
    return this.#failure === undefined
      ? new Error(`${this.#title} has been ${this.#isKilled ? 'killed' : 'stopped'}`)
      : new Error(`${this.#title} has failed: ${this.#failure.message}`, { cause: this.#failure })
  }

  async #terminateAtDeadline(): Promise<void> {
    if (await elapses(this.#stopDeadlineMs, this.ended)) await this.#worker.terminate()
  }
}

/** The host's loaders and instrumentation stay out, but for Yarn's, without which no import works. */
function environmentWithoutLoaders(): NodeJS.ProcessEnv {
  const { NODE_OPTIONS: _, ...rest } = process.env
  return process.versions['pnp'] === undefined ? rest : { ...process.env }
}

function forwardLogs(worker: Worker, stream: Writable): void {
  // A Console, unlike a pipe() between the streams, ignores an output that has been closed.
  const output = new Console(stream)
  worker.stderr.setEncoding('utf8').on('data', (lines: string) => {
    if (stream.writableLength <= UNREAD_BYTES_MAX) output.log('%s', lines.trimEnd())
  })
}
