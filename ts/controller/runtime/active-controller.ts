import { BoundedLogger } from '../../logging/bounded-logger.js'
import type { LoadedImage } from '../../metadata/catch-up.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { Timer } from '../../time/clock.js'
import { coalesced, startTicking } from '../../time/waiting.js'
import { Controller, decisionContextOf } from '../controller.js'
import { localChannel } from '../local-channel.js'
import type {
  ControllerChannel,
  ControllerReply,
  Operation,
  RequestOf,
  ResponseOf,
} from '../messages.js'
import { type Heartbeat, type HeartbeatResponse, refusal } from './calls.js'
import { Fencer } from './fencer.js'
import type { Services } from './services.js'

export interface Takeover {
  readonly controllerEpoch: number
  /** Any committed image. */
  readonly loaded: LoadedImage
  /** The brokers that had a session at the election. */
  readonly brokerIds: readonly number[]
  /** The last controller, and for how long it has left this broker's heartbeats unanswered. */
  readonly predecessor: { readonly brokerId: number; readonly silentMs: number } | undefined
  /** Of this broker, unless it has yet to register. */
  readonly brokerEpoch: number | undefined
  /** Whether other brokers can reach this one yet. */
  readonly isServing: () => boolean
  readonly refreshMembership: () => void
}

/** A cluster's controller for one epoch: the state machine, and the watch over the brokers. */
export class ActiveController {
  readonly epoch: number
  readonly local: ControllerChannel = localChannel(this)
  readonly #services: Services
  readonly #takeover: Takeover
  readonly #controller: Controller
  readonly #fencer: Fencer
  readonly #timers: readonly Timer[]
  readonly #maintainSoon: () => void
  /** Never rejects. */
  readonly #started: Promise<void>
  #brokerIds: readonly number[]
  #reviewedOffset: number | undefined
  #isRebalanceDue = false
  #isMaintenanceDue = false

  constructor(services: Services, takeover: Takeover) {
    const { config, clock, logger, store, onFailure } = services
    const { controllerEpoch, loaded } = takeover
    this.epoch = controllerEpoch
    this.#services = services
    this.#takeover = takeover
    this.#brokerIds = takeover.brokerIds
    this.#controller = new Controller({
      store,
      brokerId: config.nodeId,
      controllerEpoch,
      loaded,
      context: decisionContextOf(config, services.randomUuid),
      logger,
      boundedLogger: new BoundedLogger(logger, clock),
      onFailure,
      onRound: () => this.#afterRound(),
    })
    this.#maintainSoon = coalesced(() => this.#maintain(), onFailure)
    this.#fencer = new Fencer(services, this.#controller, this.#maintainSoon)
    const imbalanceCheckMs = config.get('leader.imbalance.check.interval.seconds') * 1000
    this.#timers = [
      startTicking(clock, config.get('broker.heartbeat.interval.ms'), (ms) => this.#tick(ms)),
      startTicking(clock, imbalanceCheckMs, () => {
        this.#isRebalanceDue = config.get('auto.leader.rebalance.enable')
        this.#maintainSoon()
      }),
    ]
    logger.info({ controllerEpoch }, 'Became the controller')
    this.#started = this.#start().catch(onFailure)
  }

  /** Whether the store has refused it, as it does once another has been elected. */
  get hasStopped(): boolean {
    return this.#controller.hasStopped
  }

  async handle<Name extends Operation>(
    operation: Name,
    request: RequestOf<Name>,
  ): Promise<ControllerReply<ResponseOf<Name>>> {
    await this.#started
    const reply = await this.#controller.handle(operation, request)
    // A setting may now allow an unclean election, and a finished move may allow the next.
    if (operation === 'alterConfigs') this.#maintainSoon()
    if (operation === 'alterPartitions') this.#isMaintenanceDue = true
    return reply
  }

  /** From memory, so that it waits for no write and works while the store is down. */
  heartbeat(beat: Heartbeat): ControllerReply<HeartbeatResponse> {
    const life = this.#fencer.liveness.hear(beat)
    if (life === undefined) {
      const cause = `The controller knows no broker ${beat.brokerId} of epoch ${beat.brokerEpoch}.`
      return refusal(ErrorCode.STALE_BROKER_EPOCH, cause)
    }
    if (life.registration.fenced) this.#fencer.review()
    const obstacle = this.#fencer.obstacleFor(life) ?? null
    return { ok: true, offset: this.#controller.image.offset, response: { obstacle } }
  }

  noteMembership(brokerIds: readonly number[]): void {
    this.#brokerIds = brokerIds
    this.#fencer.liveness.noteMembership(brokerIds, this.#services.clock.monotonicMs())
    this.#fencer.review()
  }

  noteStoreFailure(): void {
    this.#fencer.liveness.forgive()
  }

  /** Resolves once the write under way has ended. */
  close(): Promise<void> {
    for (const timer of this.#timers) timer.cancel()
    this.#fencer.close()
    return this.#controller.close()
  }

  async #start(): Promise<void> {
    const { predecessor, brokerEpoch } = this.#takeover
    const { liveness } = this.#fencer
    await this.#controller.reload()
    liveness.follow(this.#controller.image)
    const previous = predecessor && liveness.lives.get(predecessor.brokerId)
    if (predecessor && previous) previous.silentMs = predecessor.silentMs
    this.noteMembership(this.#brokerIds)
    this.#isMaintenanceDue = true
    if (brokerEpoch !== undefined) return
    // After an outage of all, this broker's last life ended with the others, and is no worse off.
    const { nodeId } = this.#services.config
    const ended = [...liveness.lives.values()].filter(
      (life) =>
        !life.registration.fenced && (life.registration.id === nodeId || !liveness.isPresent(life)),
    )
    await this.#fencer.fence(
      ended.map((life) => ({ life, cause: 'it stopped while there was no controller' })),
    )
  }

  #afterRound(): void {
    if (this.hasStopped) return this.#takeover.refreshMembership()
    if (this.#controller.isStale) return this.noteStoreFailure()
    const { image } = this.#controller
    // A fencing that is refused ends a round too, and must wait for the next tick.
    if (image.offset === this.#reviewedOffset) return
    this.#reviewedOffset = image.offset
    this.#fencer.liveness.follow(image)
    this.#fencer.review()
  }

  #tick(awakeMs: number): void {
    const { liveness } = this.#fencer
    if (this.#takeover.isServing()) liveness.pass(awakeMs)
    if (liveness.hasDoubts) this.#takeover.refreshMembership()
    // A write of unknown outcome may have fenced a broker, which then waits to be unfenced.
    if (this.#controller.isStale) void this.#controller.reload()
    else if (this.#isMaintenanceDue) this.#maintainSoon()
    this.#fencer.review()
  }

  async #maintain(): Promise<void> {
    const rebalanceLeaders = this.#isRebalanceDue
    this.#isRebalanceDue = this.#isMaintenanceDue = false
    const reply = await this.#controller.handle('maintain', { rebalanceLeaders })
    if (!reply.ok) this.#isMaintenanceDue = true
  }
}
