import type { ClusterBroker } from './cluster.js'
import { Freeze } from './freeze.js'
import { InTurn } from './in-turn.js'
import type { BrokerCalls, BrokerFacts } from './messages.js'
import type { ServiceThread } from './service-thread.js'

export type BrokerThread = ServiceThread<BrokerFacts, BrokerCalls>

export interface MemberHooks {
  /** Throws once all is stopping. */
  spawn(): BrokerThread
  begin(thread: BrokerThread): Promise<BrokerFacts>
  untilBack(thread: BrokerThread): Promise<void>
  /** For a failure that no call reports. */
  onFailure(error: Error): void
}

/** One broker, alone or of a cluster, through all its lives. */
export class Member {
  /** What the user holds. */
  readonly handle: ClusterBroker
  /** Of its last life. */
  facts: BrokerFacts | undefined
  readonly turns = new InTurn()
  readonly #hooks: MemberHooks
  #thread: BrokerThread | undefined
  /** The same thread, from when it is ready until it is asked to end or fails. */
  #running: BrokerThread | undefined
  /** A thread that waits for the next life. */
  #spare: BrokerThread | undefined
  #freeze: Freeze | undefined
  /** What it has been told during a pause. */
  #backlog: Promise<unknown> | undefined
  #isIsolated = false

  /** It spawns the first thread at once, which loads while the owner prepares its plan. */
  constructor(id: number, hooks: MemberHooks) {
    this.#hooks = hooks
    this.#spare = hooks.spawn()
    const { turns } = this
    const stop = () => this.end((thread) => thread.stop())
    const facts = () => this.facts
    this.handle = {
      id,
      get httpAddress() {
        return facts()?.httpAddress ?? null
      },
      kill: () => turns.take(() => this.#kill()),
      stop: () => turns.take(stop),
      restart: () =>
        turns.take(async () => {
          await stop()
          await hooks.untilBack(await this.start())
        }),
      pause: () => turns.take(() => this.#pause()),
      resume: () => turns.take(() => this.#comeBack(() => this.#thaw())),
      isolate: () => turns.take(() => this.#isolate(true)),
      rejoin: () => turns.take(() => this.#comeBack(() => this.#isolate(false))),
      metrics: () => turns.take(async () => this.#answering().calls.call('metrics')),
    }
  }

  /** Paused or isolated as it may be. */
  get running(): BrokerThread | undefined {
    return this.#running?.isEnding === false ? this.#running : undefined
  }

  get isPaused(): boolean {
    return this.#freeze !== undefined
  }

  /** Unless it is paused or isolated: the one would not answer, and the other is out of date. */
  get serving(): BrokerThread | undefined {
    return this.isPaused || this.#isIsolated ? undefined : this.running
  }

  /** Nothing that has been asked for will bring it back. */
  get isDown(): boolean {
    return this.#thread?.isEnding !== false && this.#spare === undefined && this.turns.isIdle
  }

  /** Unless it is down. A paused one acts once it goes on, and `resume` waits for that. */
  async tell(ask: (thread: BrokerThread) => Promise<void>): Promise<void> {
    const answer = this.running && ask(this.running)
    if (!this.isPaused) return answer
    this.#backlog = Promise.allSettled([this.#backlog, answer])
  }

  async start(): Promise<BrokerThread> {
    const thread = (this.#thread = this.#spare ?? this.#hooks.spawn())
    this.#spare = undefined
    this.facts = await this.#hooks.begin(thread)
    if (!thread.isEnding) this.#running = thread
    void thread.ended.then((failure) => {
      if (failure !== undefined && this.#running === thread) this.#hooks.onFailure(failure)
      if (this.#running === thread) this.#running = undefined
    })
    return thread
  }

  /** Rejects if the broker fails on the way, but not for a failure that has been told. */
  async end(how: (thread: BrokerThread) => void): Promise<void> {
    const thread = this.#thread
    if (thread === undefined) return
    const wasRunning = this.#running === thread
    this.#running = undefined
    // A clean stop needs the store and the other brokers.
    if (this.#isIsolated) thread.calls.call('isolate', false).catch(() => undefined)
    this.#isIsolated = false
    how(thread)
    this.#thaw()
    const failure = await thread.ended
    this.#spare ??= thread.successor?.isEnding === false ? thread.successor : undefined
    if (failure !== undefined && wasRunning) throw failure
  }

  /** As `end`, and leaves no thread behind. */
  async endForGood(how: (thread: BrokerThread) => void): Promise<void> {
    try {
      await this.end(how)
    } finally {
      const spare = this.#spare
      this.#spare = undefined
      spare?.stop()
      await spare?.ended
    }
  }

  #kill(): Promise<void> {
    this.#isIsolated = false
    return this.end((thread) => thread.kill())
  }

  async #pause(): Promise<void> {
    if (this.isPaused) return
    const { calls } = this.#answering()
    this.#freeze = new Freeze((cell) => calls.call('freeze', cell))
    await this.#freeze.began.catch((error: unknown) => {
      this.#thaw()
      throw error
    })
  }

  #thaw(): void {
    this.#freeze?.release()
    this.#freeze = undefined
  }

  async #isolate(isIsolated: boolean): Promise<void> {
    if (isIsolated === this.#isIsolated) return
    await this.#answering().calls.call('isolate', isIsolated)
    this.#isIsolated = isIsolated
  }

  async #comeBack(step: () => void | Promise<void>): Promise<void> {
    await step()
    if (!this.isPaused) await this.#backlog
    const { serving } = this
    if (serving !== undefined) await this.#hooks.untilBack(serving)
  }

  /** A thread that has ended rejects its calls with the cause. */
  #answering(): BrokerThread {
    if (this.isPaused) throw new Error('The broker is paused. Call resume() first.')
    if (this.#thread === undefined) throw new Error('The broker has not started')
    return this.#thread
  }
}

/** Asks the serving brokers, and gives their answers by id. One that ends meanwhile is left out. */
export async function askAll<Answer>(
  members: readonly Member[],
  ask: (thread: BrokerThread) => Promise<Answer>,
): Promise<Map<number, Answer>> {
  const answers = await Promise.all(
    members.map(async (member) => {
      const { serving, facts } = member
      if (serving === undefined || facts === undefined) return []
      try {
        const value = await ask(serving)
        return member.serving === serving ? [[facts.nodeId, value] as const] : []
      } catch (error) {
        if (serving.isEnding) return []
        throw error
      }
    }),
  )
  return new Map(answers.flat())
}
