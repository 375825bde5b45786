import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import type { ClusterBroker } from './cluster.js'
import type { BrokerAddresses, BrokerCalls } from './messages.js'
import type { ServiceThread } from './service-thread.js'

export type BrokerThread = ServiceThread<BrokerAddresses, BrokerCalls>

export interface MemberHooks {
  /** Throws once the cluster is stopping. */
  spawn(): BrokerThread
  untilBack(thread: BrokerThread): Promise<void>
  /** For a failure that no call reports. */
  onFailure(error: Error): void
}

/** One broker of a cluster, through all its lives. */
export class Member {
  /** What the user holds. */
  readonly handle: ClusterBroker
  #httpAddress: string | null = null
  readonly #hooks: MemberHooks
  #thread: BrokerThread | undefined
  /** The same thread, from when it is ready until it is asked to end or fails. */
  #serving: BrokerThread | undefined
  #lastStep: Promise<unknown> = Promise.resolve()

  constructor(
    readonly id: number,
    hooks: MemberHooks,
  ) {
    this.#hooks = hooks
    const stop = () => this.end((thread) => thread.stop())
    const httpAddress = () => this.#httpAddress
    this.handle = {
      id,
      get httpAddress() {
        return httpAddress()
      },
      kill: () => this.#inTurn(() => this.end((thread) => thread.kill())),
      stop: () => this.#inTurn(stop),
      restart: () =>
        this.#inTurn(async () => {
          await stop()
          await hooks.untilBack(await this.start())
        }),
      metrics: () => this.#inTurn(() => this.#metrics()),
    }
  }

  get serving(): BrokerThread | undefined {
    return this.#serving?.isEnding === false ? this.#serving : undefined
  }

  async start(): Promise<BrokerThread> {
    const thread = (this.#thread = this.#hooks.spawn())
    this.#httpAddress = (await thread.ready).httpAddress
    if (!thread.isEnding) this.#serving = thread
    void thread.ended.then((failure) => {
      if (failure !== undefined && this.#serving === thread) this.#hooks.onFailure(failure)
      if (this.#serving === thread) this.#serving = undefined
    })
    return thread
  }

  /** Rejects if the broker fails on the way, but not for a failure that has been told. */
  async end(how: (thread: BrokerThread) => void): Promise<void> {
    const thread = this.#thread
    if (thread === undefined) return
    const wasServing = this.#serving === thread
    this.#serving = undefined
    how(thread)
    const failure = await thread.ended
    if (failure !== undefined && wasServing) throw failure
  }

  async #metrics(): Promise<BrokerMetrics> {
    if (this.#thread === undefined) throw new Error(`Broker ${this.id} has not started`)
    return this.#thread.calls.call('metrics')
  }

  #inTurn<Result>(step: () => Promise<Result>): Promise<Result> {
    const result = this.#lastStep.then(step)
    this.#lastStep = result.catch(() => undefined)
    return result
  }
}
