import type { BrokerRegistration, MetadataImage } from '../../metadata/image.js'
import type { Heartbeat } from './calls.js'

export interface LivenessLimits {
  /** The controller's own. */
  readonly brokerId: number
  readonly sessionTimeoutMs: number
  readonly heartbeatIntervalMs: number
}

/** What the controller has seen of one life of a broker. */
export class Life {
  silentMs = 0
  /** Since the first of the reads in a row that found no session of it in the store. */
  absentSinceMs: number | undefined
  /** Whether a read has found it still absent after its grace. */
  isGone = false
  /** Of the first image that showed it fenced. */
  fencedOffset: number | undefined
  /** The offset that it has applied, while it says that it is ready. */
  readyOffset = -1
  wasJustHeard = false

  constructor(
    public registration: BrokerRegistration,
    public sessionTimeoutMs: number,
  ) {}
}

/**
 * The controller's soft state: which brokers live. It is never stored, so each controller starts by
 * trusting them all. It does no I/O and reads no clock.
 */
export class Liveness {
  readonly lives = new Map<number, Life>()
  readonly #limits: LivenessLimits
  #presentIds: readonly number[] = []

  constructor(limits: LivenessLimits) {
    this.#limits = limits
  }

  /** Whether a broker is in doubt, so that the store should be read again. */
  get hasDoubts(): boolean {
    return [...this.lives.values()].some((life) =>
      life.registration.fenced
        ? this.asksToBeUnfenced(life) && !this.isPresent(life)
        : this.#isOverdue(life) || !this.isPresent(life),
    )
  }

  /** Takes each committed image. */
  follow({ brokers, offset }: MetadataImage): void {
    for (const [id, { registration }] of this.lives) {
      if (brokers.get(id)?.epoch !== registration.epoch) this.lives.delete(id)
    }
    for (const [id, registration] of brokers) {
      const life = this.lives.get(id) ?? new Life(registration, this.#limits.sessionTimeoutMs)
      this.lives.set(id, life)
      life.registration = registration
      life.fencedOffset = registration.fenced ? (life.fencedOffset ?? offset) : undefined
    }
  }

  /** Gives undefined for a life that has ended. */
  hear({ brokerId, brokerEpoch, offset, isReady, sessionTimeoutMs }: Heartbeat): Life | undefined {
    const life = this.lives.get(brokerId)
    if (life?.registration.epoch !== brokerEpoch) return undefined
    life.silentMs = 0
    life.wasJustHeard = true
    // The two differ during a rolling change, and the shorter may be below the broker's interval.
    life.sessionTimeoutMs = Math.max(sessionTimeoutMs, this.#limits.sessionTimeoutMs)
    life.readyOffset = isReady ? offset : -1
    return life
  }

  /** Takes only time in which the controller could hear. */
  pass(awakeMs: number): void {
    for (const life of this.lives.values()) {
      if (!life.wasJustHeard) life.silentMs += awakeMs
      life.wasJustHeard = false
    }
  }

  /** Takes a fresh read of the store. The grace lets a broker replace a session that expired. */
  noteMembership(brokerIds: readonly number[], nowMs: number): void {
    this.#presentIds = brokerIds
    for (const life of this.lives.values()) {
      life.absentSinceMs = this.isPresent(life) ? undefined : (life.absentSinceMs ?? nowMs)
      life.isGone = nowMs - (life.absentSinceMs ?? Infinity) >= 2 * this.#limits.heartbeatIntervalMs
    }
  }

  /** Without the store, brokers cannot find a new controller, so they get their full time again. */
  forgive(): void {
    for (const life of this.lives.values()) {
      if (life.registration.fenced) continue
      life.silentMs = 0
      life.absentSinceMs = undefined
      life.isGone = false
    }
  }

  isPresent({ registration }: Life): boolean {
    return this.#presentIds.includes(registration.id)
  }

  /** Why an unfenced broker is to be fenced, if it is. */
  verdictOn(life: Life): string | undefined {
    const limitMs = life.sessionTimeoutMs * (this.#mayBeCutOff() ? 2 : 1)
    if (life.silentMs >= limitMs) return 'its heartbeats have stopped'
    return life.isGone ? 'its session with the metadata store has ended' : undefined
  }

  /** It has to have applied its own fencing, or it might still act on roles that it has lost. */
  asksToBeUnfenced(life: Life): boolean {
    const hasCaughtUp = life.readyOffset >= (life.fencedOffset ?? Infinity)
    return hasCaughtUp && !life.registration.shuttingDown && !this.#isOverdue(life)
  }

  #isOverdue({ silentMs, sessionTimeoutMs }: Life): boolean {
    return silentMs >= sessionTimeoutMs / 3
  }

  /**
   * If all the others fall silent and yet keep their sessions, the fault is likelier the
   * controller's. They get the time to depose it, which they could not do once fenced.
   */
  #mayBeCutOff(): boolean {
    const others = [...this.lives.values()].filter(
      ({ registration }) => !registration.fenced && registration.id !== this.#limits.brokerId,
    )
    return (
      others.length > 1 && others.every((life) => this.#isOverdue(life) && this.isPresent(life))
    )
  }
}
