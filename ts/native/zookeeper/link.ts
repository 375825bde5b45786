import { messageOf } from '../../logging/error-message.js'
import type { Clock } from '../../time/clock.js'
import { Sleepers } from '../../time/waiting.js'
import { isStoreError, StoreError } from '../metadata-store.js'
import { isDenial, type ZooKeeperAccess } from './access.js'
import type { ZooKeeperAddress } from './address.js'
import { Client } from './client.js'
import type { Session } from './session.js'

/** The least time from one attempt to connect to the next. */
const RECONNECT_INTERVAL_MS = 200
/** The same after a denial, which lasts until an operator acts. */
const DENIED_INTERVAL_MS = 2000

/** A step that keeps ending its session must fail in the end. */
const MAX_ATTEMPTS = 3

export interface LinkOptions {
  readonly address: ZooKeeperAddress
  readonly sessionTimeoutMs: number
  readonly clock: Clock
  /** Without it, there is no login. */
  readonly access?: ZooKeeperAccess | undefined
}

export interface LinkHooks {
  /** Runs on each new session, before any step does. */
  prepare?(session: Session): Promise<void>
  onReady?(session: Session): void
  onLost?(cause: string): void
}

/**
 * Keeps a session with ZooKeeper for ever. A lost connection is never resumed: it is followed by a
 * new session, so that a blip, a restart and an expiry all take the one path.
 */
export class Link {
  readonly #client: Client
  readonly #clock: Clock
  /** Woken when a session is ready or the link has ended. */
  readonly #sleepers: Sleepers
  #ready: Session | undefined
  #lostAtMs: number
  #trouble = 'no server has answered'
  #failure: unknown

  constructor({ address, sessionTimeoutMs, clock, access }: LinkOptions, hooks: LinkHooks = {}) {
    this.#client = new Client(address, sessionTimeoutMs, access)
    this.#clock = clock
    this.#sleepers = new Sleepers(clock)
    this.#lostAtMs = clock.monotonicMs()
    void this.#keepConnected(hooks)
  }

  get hasEnded(): boolean {
    return this.#failure !== undefined
  }

  owns(sessionId: string): boolean {
    return this.#client.owns(sessionId)
  }

  /**
   * Runs the step, and runs it again if its session ends under it, so it must recognise its own
   * writes. Rejects with 'unavailable' once there has been no session for `patienceMs`.
   */
  async run<Result>(
    patienceMs: number,
    step: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      const session = await this.#session(patienceMs)
      try {
        return await step(session)
      } catch (error) {
        if (!session.hasEnded || !isStoreError(error, 'unavailable')) throw error
        if (attempt === MAX_ATTEMPTS || isDenial(messageOf(error))) throw error
      }
    }
  }

  /** Says why there is no session to use yet. */
  explain(trouble: string): void {
    this.#trouble = trouble
  }

  /** Every later step rejects with the failure. A goodbye removes the ephemeral nodes at once. */
  end(failure: unknown, goodbye: boolean): Promise<void> {
    this.#failure ??= failure
    this.#sleepers.ring()
    return this.#client.stop(goodbye)
  }

  async #session(patienceMs: number): Promise<Session> {
    for (;;) {
      if (this.#failure !== undefined) throw this.#failure
      if (this.#ready?.hasEnded === false) return this.#ready
      const lostForMs = this.#ready ? 0 : this.#clock.monotonicMs() - this.#lostAtMs
      if (lostForMs >= patienceMs) throw new StoreError('unavailable', this.#trouble)
      await this.#sleepers.rest(patienceMs - lostForMs)
    }
  }

  async #keepConnected(hooks: LinkHooks): Promise<void> {
    while (this.#failure === undefined) {
      const startMs = this.#clock.monotonicMs()
      let session: Session | undefined
      try {
        session = await this.#client.connect()
        await hooks.prepare?.(session)
        this.#ready = session
        this.#sleepers.ring()
        hooks.onReady?.(session)
        throw await session.ended
      } catch (error) {
        this.#trouble = messageOf(error)
        session?.end(this.#trouble)
        if (!isStoreError(error, 'unavailable', 'closed')) void this.end(error, false)
      }
      if (this.#ready) this.#lostAtMs = this.#clock.monotonicMs()
      this.#ready = undefined
      hooks.onLost?.(this.#trouble)
      const intervalMs = isDenial(this.#trouble) ? DENIED_INTERVAL_MS : RECONNECT_INTERVAL_MS
      const leftMs = startMs + intervalMs - this.#clock.monotonicMs()
      if (this.#failure === undefined) await this.#sleepers.rest(Math.max(leftMs, 0))
    }
  }
}
