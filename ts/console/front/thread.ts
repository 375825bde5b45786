import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import type { Logger } from '../../logging/logger.js'
import { ConsoleError } from '../failure.js'
import type { Call, Reply, ServicePlan } from '../messages.js'

/** Beyond it the thread ends, and the process does not. */
const HEAP_MB_MAX = 512

interface Waiter {
  readonly resolve: (reply: Reply) => void
  readonly reject: (error: Error) => void
}

/** The broker's end of the console's thread, where sessions live and records are read. */
export class ConsoleThread {
  hasEnded = false
  readonly #worker: Worker
  readonly #waiters = new Map<number, Waiter>()
  #nextId = 0

  constructor(plan: ServicePlan, logger: Logger) {
    this.#worker = new Worker(join(__dirname, '..', 'service', 'worker.js'), {
      name: 'klamm console',
      workerData: plan,
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB_MAX },
    })
    this.#worker.on('message', (reply: Reply) => {
      this.#waiters.get(reply.id)?.resolve(reply)
      this.#waiters.delete(reply.id)
    })
    this.#worker.on('error', (err) => logger.error({ err }, "The console's thread failed"))
    this.#worker.once('exit', () => {
      this.hasEnded = true
      const error = new ConsoleError('unavailable', 'The console has stopped. Try again.')
      for (const { reject } of this.#waiters.values()) reject(error)
    })
  }

  call(call: Omit<Call, 'id'>): Promise<Reply> {
    const id = this.#nextId++
    this.#worker.postMessage({ id, ...call } satisfies Call)
    return new Promise((resolve, reject) => this.#waiters.set(id, { resolve, reject }))
  }

  async end(): Promise<void> {
    await this.#worker.terminate()
  }
}
