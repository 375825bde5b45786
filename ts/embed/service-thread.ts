import { Console } from 'node:console'
import { join } from 'node:path'
import type { Writable } from 'node:stream'
import { MessagePort, Worker } from 'node:worker_threads'
import { messageOf } from '../logging/error-message.js'
import { UNREAD_BYTES_MAX } from '../logging/stream-logger.js'
import { Caller, revive, type Methods } from './calls.js'
import type { Ending, ToHost, ToWorker } from './messages.js'
import { elapses } from './real-time.js'

/** A stop syncs what is still in the page cache, which on a slow disk can be gigabytes. */
const STOP_DEADLINE_MS = 60_000

export interface ThreadOptions {
  /** What messages call it, such as "The broker". */
  readonly title: string
  /** It calls `runService`. */
  readonly entryFile: string
  readonly logOutput: Writable
  readonly stopDeadlineMs?: number
}

/**
 * The host's end of a broker's or a store's thread, for one life of that service. The thread loads
 * its modules while it waits for `start`. Whatever happens there, nothing is thrown here.
 */
export class ServiceThread<Ready, Calls extends Methods<Calls>> {
  /** Resolves when the service has ended, with the failure if that was the reason. */
  readonly ended: Promise<Error | undefined>
  readonly calls: Caller<Calls>
  /** Has the thread, after a stop that kept it. */
  successor: ServiceThread<Ready, Calls> | undefined
  readonly #options: ThreadOptions
  readonly #worker: Worker
  #onReady: ((value: Ready) => void) | undefined
  #failure: Error | undefined
  #isEnding = false
  #isKilled = false
  #isTerminating = false

  constructor(options: ThreadOptions, worker = spawn(options)) {
    this.#options = options
    this.#worker = worker
    this.calls = new Caller((call) => {
      if (this.#isEnding) throw this.#stoppedError()
      const portsInCall = call.args.filter((argument) => argument instanceof MessagePort)
      worker.postMessage(call satisfies ToWorker, portsInCall)
    })
    this.ended = new Promise((resolve) => {
      const onError = (error: unknown) => {
        this.#failure ??= new Error(messageOf(error), { cause: error })
      }
      const onExit = (code: number) => resolve(this.#onExit(code))
      const onMessage = (message: ToHost<Ready>) => {
        if (message.kind !== 'idle') return this.#onMessage(message)
        // A kill or a deadline has overtaken the stop, so the exit is on its way.
        if (this.#isTerminating) return
        worker.off('error', onError).off('exit', onExit).off('message', onMessage)
        this.successor = new ServiceThread(options, worker)
        onExit(0)
      }
      worker.on('error', onError).on('exit', onExit).on('message', onMessage)
    })
  }

  get isEnding(): boolean {
    return this.#isEnding
  }

  /** `ports` are those within the plan. It rejects only once the thread has ended. */
  start(plan: object, ports: MessagePort[] = []): Promise<Ready> {
    return new Promise((resolve, reject) => {
      this.#onReady = resolve
      void this.ended.then(() => reject(this.#failure ?? this.#stoppedError()))
      if (this.#isEnding) for (const port of ports) port.close()
      else this.#worker.postMessage({ kind: 'start', plan } satisfies ToWorker, ports)
    })
  }

  /** Asks the service to stop, and ends the thread by force if it outstays the deadline. */
  stop(ending: Ending = {}): void {
    if (this.#isEnding) return
    this.#isEnding = true
    this.#worker.postMessage({ kind: 'stop', ...ending } satisfies ToWorker)
    void elapses(this.#stopDeadlineMs, this.ended).then((isLate) => isLate && this.#terminate())
  }

  /** The addon closes its sockets and files as the thread ends, and syncs nothing. */
  kill(): void {
    this.#isEnding = this.#isKilled = true
    this.#terminate()
  }

  get #stopDeadlineMs(): number {
    return this.#options.stopDeadlineMs ?? STOP_DEADLINE_MS
  }

  #terminate(): void {
    this.#isTerminating = true
    if (this.successor === undefined) void this.#worker.terminate()
  }

  #onMessage(message: Exclude<ToHost<Ready>, { kind: 'idle' }>): void {
    switch (message.kind) {
      case 'ready':
        return this.#onReady?.(message.value)
      case 'answer':
        return this.calls.onAnswer(message)
      case 'failed':
        this.#failure = revive(message)
        return this.stop()
    }
  }

  #onExit(code: number): Error | undefined {
    if (!this.#isEnding) {
      this.#failure ??= new Error(`${this.#options.title}'s thread ended with code ${code}`)
    } else if (code !== 0 && !this.#isKilled) {
      this.#failure ??= new Error(
        `${this.#options.title} did not stop within ${this.#stopDeadlineMs} ms, so its thread was terminated`,
      )
    }
    this.#isEnding = true
    this.calls.end(this.#stoppedError())
    return this.#failure
  }

  #stoppedError(): Error {
    return this.#failure === undefined
      ? new Error(`${this.#options.title} has been ${this.#isKilled ? 'killed' : 'stopped'}`)
      : new Error(`${this.#options.title} has failed: ${this.#failure.message}`, {
          cause: this.#failure,
        })
  }
}

function spawn({ entryFile, logOutput }: ThreadOptions): Worker {
  const env = environmentWithoutLoaders()
  const worker = new Worker(join(__dirname, 'thread-entry.js'), {
    name: 'klamm',
    argv: [entryFile],
    execArgv: [],
    env,
    stderr: true,
  })
  forwardLogs(worker, logOutput)
  return worker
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
