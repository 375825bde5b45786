import { StartError } from '../../config/start-error.js'
import { catchUp } from '../../metadata/catch-up.js'
import type { MetadataImage } from '../../metadata/image.js'
import type { MetadataLoader } from '../../metadata/loader.js'
import { isStoreError } from '../../native/metadata-store.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import { Sleepers } from '../../time/waiting.js'
import type { ControllerClient } from '../controller-client.js'
import { type Application, registrationRequest } from '../member.js'
import { type Advertiser, listenerConflict } from './listener-conflicts.js'
import type { Services } from './services.js'

const RETRY_DELAY_MS = 250

/** None of these says whether the registration was stored. Repeating it is harmless. */
const PASSING_ERRORS: readonly number[] = [
  ErrorCode.REQUEST_TIMED_OUT,
  ErrorCode.NOT_CONTROLLER,
  ErrorCode.KAFKA_STORAGE_ERROR,
]

/** These end a start. A broker that runs already waits for its operator, and keeps serving. */
const DENIALS: readonly number[] = [
  ErrorCode.SASL_AUTHENTICATION_FAILED,
  ErrorCode.CLUSTER_AUTHORIZATION_FAILED,
]

/** Gets a broker its id in the store and its epoch from the controller, as often as it loses them. */
export class Registration {
  readonly #services: Services
  readonly #client: ControllerClient
  readonly #loader: MetadataLoader
  readonly #application: Application
  readonly #closing: Sleepers
  #isRenewing = false
  #closed = false

  constructor(
    services: Services,
    client: ControllerClient,
    loader: MetadataLoader,
    application: Application,
  ) {
    this.#services = services
    this.#client = client
    this.#loader = loader
    this.#application = application
    this.#closing = new Sleepers(services.clock)
  }

  /** Rejects if a live broker has the id, or listeners that do not go with this one's. */
  async claimId(): Promise<void> {
    const { store, config } = this.#services
    await this.#persist(async () => {
      await store.registerBroker(config.nodeId, this.#application.endpoints)
      await this.#checkListeners()
    })
  }

  /**
   * A broker that has run since its last registration has lost nothing, so that epoch vouches for
   * its logs as a clean shutdown would. The controller accepts it only if it is still the latest.
   */
  async register(): Promise<void> {
    const { config, store, randomUuid } = this.#services
    const request = registrationRequest(config, {
      ...this.#application,
      previousBrokerEpoch:
        this.#client.identity?.brokerEpoch ?? this.#application.previousBrokerEpoch,
      clusterId: store.clusterId,
      incarnationId: randomUuid(),
      isLone: false,
    })
    await this.#persist(async (isRetry) => {
      // A controller that was elected meanwhile may be out of reach for just such a reason.
      if (isRetry) await this.#checkListeners()
      await this.#client.registerBroker(request)
    })
  }

  /** Whether the image's roles for this id are this life's, or are none. */
  admits(image: MetadataImage): boolean {
    const { identity } = this.#client
    if (identity === undefined || image.offset < identity.brokerEpoch) return false
    return !this.isVoidIn(image) || image.brokers.get(identity.brokerId)?.fenced !== false
  }

  /** As after UnregisterBroker, a restore of the metadata, or a twin's registration. */
  isVoidIn({ offset, brokers }: MetadataImage): boolean {
    const { identity } = this.#client
    if (identity === undefined || offset < identity.brokerEpoch) return false
    return brokers.get(identity.brokerId)?.epoch !== identity.brokerEpoch
  }

  /** Resolves to false if a renewal is under way already. */
  async renew(): Promise<boolean> {
    if (this.#isRenewing) return false
    this.#isRenewing = true
    this.#services.logger.warn({}, "This broker's registration has ended, so it registers again")
    await this.claimId()
    await this.register()
    this.#isRenewing = false
    return true
  }

  close(): void {
    this.#closed = true
    this.#closing.ring()
  }

  /** Looks twice, as a controller that has just been elected has yet to fence its own last life. */
  async #checkListeners(): Promise<void> {
    if ((await this.#findListenerConflict()) === undefined) return
    await this.#closing.rest(RETRY_DELAY_MS)
    const conflict = await this.#findListenerConflict()
    if (conflict !== undefined) throw new StartError(conflict)
  }

  async #findListenerConflict(): Promise<string | undefined> {
    const { store, config } = this.#services
    const listenerName = config.interBrokerListenerName
    const { brokerIds, controller } = await store.membership()
    const { image } = await catchUp(store, this.#loader.loaded)
    // A fenced registration may be from an earlier life, with addresses that have changed since.
    // After an outage of all so may any other, until a controller has got as far as serving.
    const isCurrent =
      controller?.brokerId === image.controllerId && image.isActive(image.controllerId)
    const live: Advertiser[] = (isCurrent ? brokerIds : [])
      .flatMap((id) => image.brokers.get(id) ?? [])
      .filter(({ fenced }) => !fenced)
    if (controller !== undefined) {
      live.push({ id: controller.brokerId, endpoints: [{ ...controller, listenerName }] })
    }
    const self = { id: config.nodeId, endpoints: this.#application.endpoints }
    return listenerConflict(self, live, listenerName)
  }

  async #persist(step: (isRetry: boolean) => Promise<void>): Promise<void> {
    let lastCause: string | undefined
    while (!this.#closed) {
      try {
        return await step(lastCause !== undefined)
      } catch (error) {
        const passing = this.#isRenewing ? [...PASSING_ERRORS, ...DENIALS] : PASSING_ERRORS
        const isPassing = error instanceof ApiError && passing.includes(error.code)
        if (!isPassing && !isStoreError(error, 'unavailable')) throw refused(error)
        if (this.#closed) break
        const cause = error.message
        if (cause !== lastCause)
          this.#services.logger.warn({ cause }, 'Waiting to join the cluster')
        lastCause = cause
        await this.#closing.rest(RETRY_DELAY_MS)
      }
    }
    throw new Error('the broker stopped before it had registered')
  }
}

function refused(error: unknown): unknown {
  if (!(error instanceof ApiError)) return error
  return new StartError(`The controller refuses this broker. ${error.message}`)
}
