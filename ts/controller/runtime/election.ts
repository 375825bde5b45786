import {
  type Candidate,
  type ElectedController,
  isStoreError,
} from '../../native/metadata-store.js'
import { coalesced } from '../../time/waiting.js'
import type { ActiveController } from './active-controller.js'
import type { Services } from './services.js'

export interface ElectionEvents {
  /** This broker has won. `controller` still names the last one. */
  takeOver(controllerEpoch: number, brokerIds: readonly number[]): ActiveController
  onControllerChange(): void
}

/** Keeps track of who the controller is, and stands when there is none. */
export class Election {
  /** As last read: it stays while the store is out of reach. A change makes a new object. */
  controller: ElectedController | undefined
  /** Set while this broker is the controller. */
  active: ActiveController | undefined
  isStoreReachable = true
  /** Reads the store again soon, and acts on what it finds. */
  readonly refresh: () => void
  readonly #services: Services
  readonly #events: ElectionEvents
  #candidate: Candidate | undefined
  #deposing: { readonly epoch: number; readonly cause: string } | undefined
  #deposedAtMs = -Infinity
  #closed = false

  constructor(services: Services, events: ElectionEvents) {
    this.#services = services
    this.#events = events
    this.refresh = coalesced(() => this.#read(), services.onFailure)
  }

  get mayDepose(): boolean {
    const { clock, config } = this.#services
    return clock.monotonicMs() - this.#deposedAtMs >= config.get('broker.session.timeout.ms')
  }

  start(candidate: Candidate): void {
    this.#candidate = candidate
    this.#services.store.watch('membership', this.refresh)
    this.refresh()
  }

  /** Of all who try this for one epoch, at most one succeeds. */
  depose(epoch: number, cause: string): void {
    if (!this.mayDepose) return
    this.#deposing = { epoch, cause }
    this.refresh()
  }

  /** Stands no more, and hands on the role if this broker has it. */
  async withdraw(): Promise<void> {
    this.#candidate = undefined
    await this.#resign().catch((error: unknown) => this.#noteFailure(error))
  }

  /** Resolves once the write under way has ended. The role goes with the store's session. */
  async close(): Promise<void> {
    this.#closed = true
    await this.#stepDown()
  }

  async #read(): Promise<void> {
    if (this.#closed) return
    try {
      if (this.active?.hasStopped === true) await this.#resign()
      await this.#reconcile()
      this.isStoreReachable = true
    } catch (error) {
      this.#noteFailure(error)
    }
  }

  async #reconcile(): Promise<void> {
    const { store, clock, logger } = this.#services
    const deposing = this.#deposing
    this.#deposing = undefined
    const { brokerIds, controller } = await store.membership()
    if (this.#closed) return
    if (this.active !== undefined && this.active.epoch === controller?.epoch) {
      return this.active.noteMembership(brokerIds)
    }
    void this.#stepDown()

    const candidate = this.#candidate
    const isDeposing = deposing !== undefined && controller?.epoch === deposing.epoch
    // With this broker's id, it may be an election whose answer was lost.
    const isOpen = controller === undefined || controller.brokerId === candidate?.brokerId
    if (
      candidate !== undefined &&
      brokerIds.includes(candidate.brokerId) &&
      (isOpen || isDeposing)
    ) {
      const epoch = await store.elect(candidate, isDeposing ? deposing.epoch : undefined)
      if (this.#closed) return
      if (epoch !== undefined) {
        if (isDeposing) {
          this.#deposedAtMs = clock.monotonicMs()
          const fields = { brokerId: controller.brokerId, cause: deposing.cause }
          logger.warn(fields, 'Deposed the controller')
        }
        this.active = this.#events.takeOver(epoch, brokerIds)
        return this.#follow({ ...candidate, epoch })
      }
      // Another was quicker, and the watch will tell who. Until then the last one is the best guess.
      if (controller === undefined) return
    }
    const known = this.controller
    if (controller?.epoch === known?.epoch && controller?.brokerId === known?.brokerId) return
    this.#follow(controller)
  }

  #follow(controller: ElectedController | undefined): void {
    this.controller = controller
    this.#events.onControllerChange()
  }

  async #resign(): Promise<void> {
    const epoch = this.active?.epoch
    await this.#stepDown()
    if (epoch !== undefined) await this.#services.store.resign(epoch)
  }

  async #stepDown(): Promise<void> {
    const { active } = this
    if (active === undefined) return
    this.active = undefined
    this.#services.logger.info({ controllerEpoch: active.epoch }, 'No longer the controller')
    await active.close()
  }

  /** The store calls the watch when it is back. */
  #noteFailure(error: unknown): void {
    if (this.#closed) return
    if (!isStoreError(error, 'unavailable')) throw error
    this.isStoreReachable = false
    this.active?.noteStoreFailure()
  }
}
