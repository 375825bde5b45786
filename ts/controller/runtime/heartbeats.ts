import { ErrorCode } from '../../protocol/errors.js'
import type { Timer } from '../../time/clock.js'
import { coalesced, startTicking } from '../../time/waiting.js'
import type { Heartbeat } from './calls.js'
import type { ClusterChannel } from './cluster-channel.js'
import type { Election } from './election.js'
import { Probe } from './probe.js'
import type { Services } from './services.js'

export interface Beater {
  /** Undefined until the broker has registered. */
  heartbeat(): Heartbeat | undefined
  /** The controller has this offset. */
  noteOffset(offset: number): void
  /** The controller that the broker's image names. */
  controllerId(): number
  /** By a fresh read of the log. */
  isUnfenced(): Promise<boolean>
}

/**
 * Tells the controller that this broker lives, and replaces a controller that does not. It runs on
 * the thread of the handlers, so a broker that is wedged falls silent.
 */
export class Heartbeats {
  /** For how long the controller has left heartbeats unanswered. */
  silentMs = 0
  readonly beatSoon: () => void
  readonly #services: Services
  readonly #election: Election
  readonly #channel: ClusterChannel
  readonly #beater: Beater
  readonly #judgeSoon: () => void
  #ticking: Timer | undefined
  #probe: Probe | undefined
  #awaitsAnswer = false
  #obstacle: string | null = null
  #closed = false

  constructor(services: Services, election: Election, channel: ClusterChannel, beater: Beater) {
    this.#services = services
    this.#election = election
    this.#channel = channel
    this.#beater = beater
    this.beatSoon = coalesced(() => this.#beat(), services.onFailure)
    this.#judgeSoon = coalesced(() => this.#judge(), services.onFailure)
  }

  start(): void {
    const { clock, config } = this.#services
    const intervalMs = config.get('broker.heartbeat.interval.ms')
    this.#ticking = startTicking(clock, intervalMs, (awakeMs) => this.#tick(awakeMs))
  }

  followController(): void {
    const { controller } = this.#election
    const isElsewhere =
      controller !== undefined && controller.brokerId !== this.#services.config.nodeId
    this.#probe?.close()
    this.#probe = isElsewhere ? new Probe(this.#services, controller, this.#judgeSoon) : undefined
    this.silentMs = 0
    this.#awaitsAnswer = false
    this.beatSoon()
  }

  close(): void {
    this.#closed = true
    this.#ticking?.cancel()
    this.#probe?.close()
  }

  #tick(awakeMs: number): void {
    const { controller, isStoreReachable } = this.#election
    if (this.#awaitsAnswer) this.silentMs += awakeMs
    // Watches tell of every change. This makes up for one that was lost, or a read that failed.
    const isSettled = isStoreReachable && controller?.brokerId === this.#beater.controllerId()
    if (this.#awaitsAnswer || !isSettled) this.#election.refresh()
    this.#judgeSoon()
    this.beatSoon()
  }

  async #beat(): Promise<void> {
    const { config } = this.#services
    const beat = this.#beater.heartbeat()
    if (this.#closed || beat === undefined || this.#election.controller === undefined) return
    this.#awaitsAnswer = true
    // Short enough that a connection which has silently died is replaced in time.
    const reply = await this.#channel.heartbeat(beat, config.get('broker.session.timeout.ms') / 2)
    const isUnanswered =
      !reply.ok && reply.errorCode === ErrorCode.NETWORK_EXCEPTION && !reply.isDenied
    if (this.#closed || isUnanswered) return
    this.#awaitsAnswer = false
    this.silentMs = 0
    if (reply.ok) {
      this.#beater.noteOffset(reply.offset)
      return this.#report(reply.response.obstacle)
    }
    // The log and the store say which side is out of date.
    this.#election.refresh()
    if (reply.errorCode === ErrorCode.STALE_BROKER_EPOCH) this.#beater.noteOffset(Infinity)
    else if (reply.errorCode !== ErrorCode.NOT_CONTROLLER) this.#report(reply.errorMessage)
  }

  #report(obstacle: string | null): void {
    if (obstacle !== null && obstacle !== this.#obstacle) {
      this.#services.logger.warn({ cause: obstacle }, 'The controller does not accept this broker')
    }
    this.#obstacle = obstacle
  }

  /**
   * A controller that lives but cannot hear this broker has fenced it by now. So only an unfenced
   * broker deposes, and one that is cut off from the others cannot seize the role.
   */
  async #judge(): Promise<void> {
    const { controller, mayDepose } = this.#election
    if (controller === undefined || !mayDepose || this.#complaint() === undefined) return
    if (!(await this.#beater.isUnfenced()) || controller !== this.#election.controller) return
    const cause = this.#complaint()
    if (cause !== undefined) this.#election.depose(controller.epoch, cause)
  }

  #complaint(): string | undefined {
    const { config } = this.#services
    if (this.#closed) return undefined
    if (this.#probe?.state === 'refused') return 'it refuses connections'
    const limitMs =
      config.get('broker.session.timeout.ms') + config.get('broker.heartbeat.interval.ms')
    return this.silentMs >= limitMs ? 'it does not answer heartbeats' : undefined
  }
}
