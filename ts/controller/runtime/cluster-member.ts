import { catchUp } from '../../metadata/catch-up.js'
import type { MetadataImage } from '../../metadata/image.js'
import type { MetadataLoader } from '../../metadata/loader.js'
import type { MetadataPublisher } from '../../metadata/publisher.js'
import { isStoreError } from '../../native/metadata-store.js'
import { Sleepers } from '../../time/waiting.js'
import { ControllerClient } from '../controller-client.js'
import type { Application, Member } from '../member.js'
import { ActiveController } from './active-controller.js'
import { serveMessage } from './channel-server.js'
import { ClusterChannel } from './cluster-channel.js'
import { handOver } from './controlled-shutdown.js'
import { Election } from './election.js'
import { Heartbeats } from './heartbeats.js'
import { endpointOf } from './listener-conflicts.js'
import { Registration } from './registration.js'
import type { Services } from './services.js'

/** A broker among others. */
export class ClusterMember implements Member {
  readonly controller: ControllerClient
  readonly #services: Services
  readonly #loader: MetadataLoader
  readonly #application: Application
  readonly #election: Election
  readonly #channel: ClusterChannel
  readonly #registration: Registration
  readonly #heartbeats: Heartbeats
  readonly #published: Sleepers
  #phase: 'starting' | 'serving' | 'leaving' | 'closed' = 'starting'

  constructor(given: Services, loader: MetadataLoader, application: Application) {
    // Work that a stop cuts short fails in many ways, and none of them is news.
    const onFailure = (error: unknown) => {
      if (this.#phase !== 'closed') given.onFailure(error)
    }
    const services = { ...given, onFailure }
    this.#services = services
    this.#loader = loader
    this.#application = application
    this.#published = new Sleepers(services.clock)
    this.#election = new Election(services, {
      takeOver: (controllerEpoch, brokerIds) => this.#takeOver(controllerEpoch, brokerIds),
      onControllerChange: () => {
        this.#channel.followController()
        this.#heartbeats.followController()
      },
    })
    this.#channel = new ClusterChannel(services, this.#election)
    this.controller = new ControllerClient(this.#channel, loader)
    this.#registration = new Registration(services, this.controller, loader, application)
    this.#heartbeats = new Heartbeats(services, this.#election, this.#channel, {
      heartbeat: () => {
        const { identity } = this.controller
        const isReady = this.#phase === 'serving'
        const sessionTimeoutMs = services.config.get('broker.session.timeout.ms')
        return identity && { ...identity, offset: loader.image.offset, isReady, sessionTimeoutMs }
      },
      noteOffset: (offset) => {
        if (offset > loader.loaded.image.offset) loader.refresh()
      },
      controllerId: () => loader.loaded.image.controllerId,
      isUnfenced: () => this.#isUnfencedInStore(),
    })
  }

  get isController(): boolean {
    return this.#election.active?.hasStopped === false
  }

  /** One that reaches neither the store nor the controller cannot read of its fencing. */
  get isFenced(): boolean {
    const { image, loaded } = this.#loader
    const timeoutMs = this.#services.config.get('broker.session.timeout.ms')
    const isCutOff = !this.#election.isStoreReachable && this.#heartbeats.silentMs >= timeoutMs
    return isCutOff || !this.#isUnfencedIn(image) || !this.#isUnfencedIn(loaded.image)
  }

  readonly serveChannel = (message: Buffer): Promise<Buffer> =>
    serveMessage(message, this.#services.store.clusterId, this.#election.active)

  async join(publishers: readonly MetadataPublisher[]): Promise<void> {
    const { nodeId, interBrokerListenerName } = this.#services.config
    const endpoint = endpointOf(this.#application, interBrokerListenerName)
    if (endpoint === undefined) throw new Error('the inter-broker listener is not advertised')
    await this.#registration.claimId()
    if (this.#phase === 'closed') return
    this.#election.start({ brokerId: nodeId, host: endpoint.host, port: endpoint.port })
    this.#heartbeats.start()
    await this.#registration.register()
    await this.#loader.start(publishers, {
      admits: (image) => {
        this.#renewIfVoid(image)
        return this.#registration.admits(image)
      },
      onPublished: (image) => {
        this.#published.ring()
        if (!this.#isUnfencedIn(image)) this.#heartbeats.beatSoon()
      },
    })
  }

  async beginServing(): Promise<void> {
    if (this.#phase === 'starting') this.#phase = 'serving'
    this.#heartbeats.beatSoon()
    while (this.#phase === 'serving' && !this.#isUnfencedIn(this.#loader.image)) {
      await this.#published.rest(Infinity)
    }
  }

  async leave(): Promise<void> {
    if (this.#phase !== 'serving') return
    this.#phase = 'leaving'
    const { identity } = this.controller
    if (identity === undefined || !this.#isUnfencedIn(this.#loader.image)) return
    const parts = { election: this.#election, channel: this.#channel, loader: this.#loader }
    await handOver(this.#services, identity, parts)
  }

  close(): Promise<void> {
    this.#phase = 'closed'
    this.#published.ring()
    this.#heartbeats.close()
    this.#registration.close()
    this.#channel.close()
    return this.#election.close()
  }

  #takeOver(controllerEpoch: number, brokerIds: readonly number[]): ActiveController {
    const last = this.#election.controller
    return new ActiveController(this.#services, {
      controllerEpoch,
      brokerIds,
      loaded: this.#loader.loaded,
      predecessor: last && { brokerId: last.brokerId, silentMs: this.#heartbeats.silentMs },
      brokerEpoch: this.controller.identity?.brokerEpoch,
      isServing: () => this.#phase !== 'starting',
      refreshMembership: this.#election.refresh,
    })
  }

  #renewIfVoid(image: MetadataImage): void {
    if (this.#phase === 'leaving' || !this.#registration.isVoidIn(image)) return
    const resume = (isRenewed: boolean) => {
      if (!isRenewed) return
      this.#renewIfVoid(this.#loader.loaded.image)
      this.#loader.refresh()
      this.#heartbeats.beatSoon()
    }
    this.#registration.renew().then(resume, this.#services.onFailure)
  }

  #isUnfencedIn({ brokers }: MetadataImage): boolean {
    const own = brokers.get(this.#services.config.nodeId)
    return own?.fenced === false && own.epoch === this.controller.identity?.brokerEpoch
  }

  async #isUnfencedInStore(): Promise<boolean> {
    try {
      return this.#isUnfencedIn((await catchUp(this.#services.store, this.#loader.loaded)).image)
    } catch (error) {
      if (isStoreError(error, 'unavailable')) return false
      throw error
    }
  }
}
