import type { BrokerConfig } from '../config/broker-config.js'
import type { ControllerClient } from '../controller/controller-client.js'
import type * as InitialUsers from '../controller/initial-users.js'
import { loneNode } from '../controller/lone-node.js'
import type { Application, Member } from '../controller/member.js'
import { ProducerIdPool } from '../controller/producer-id-pool.js'
import type * as Cluster from '../controller/runtime/cluster-member.js'
import type { Dialler, Services } from '../controller/runtime/services.js'
import type { Logger } from '../logging/logger.js'
import { catchUp, nothingLoaded } from '../metadata/catch-up.js'
import { MetadataLoader } from '../metadata/loader.js'
import type { MetadataCache } from '../metadata/metadata-cache.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import type { MetadataStore } from '../native/metadata-store.js'
import { randomUuid } from '../protocol/uuid.js'
import type { Clock } from '../time/clock.js'
import { within } from '../time/waiting.js'
import { type OpenedStore, openStore } from './open-store.js'

/** The logs are synced only afterwards, so a frozen store must not use up the time for a stop. */
const CLOSE_TIMEOUT_MS = 2000

export interface ControlPlaneOptions {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly logger: Logger
  readonly dialler: Dialler
  readonly application: Application
  /** The cluster that the data folder is bound to. Only a folder bound to none gets a new store. */
  readonly folderClusterId: string | undefined
  /** A session with the store of a cluster in this process. */
  readonly shared?: MetadataStore | undefined
  readonly minProducerId?: number | undefined
  /** Ends a wait for the store. */
  readonly signal?: AbortSignal
  /** Called when the metadata can no longer be trusted or followed. The broker must stop. */
  readonly onFailure: (error: Error) => void
}

/** Wires one broker's store, its metadata loader and its way to the controller. */
export class ControlPlane {
  readonly clusterId: string
  readonly controller: ControllerClient
  readonly producerIds: ProducerIdPool
  readonly serveChannel: Member['serveChannel']
  readonly isLone: boolean
  readonly #store: OpenedStore
  readonly #loader: MetadataLoader
  readonly #member: Member
  readonly #clock: Clock

  private constructor(
    store: OpenedStore,
    loader: MetadataLoader,
    member: Member,
    { clock, minProducerId }: ControlPlaneOptions,
  ) {
    this.#clock = clock
    this.#store = store
    this.#loader = loader
    this.#member = member
    this.clusterId = store.session.clusterId
    this.isLone = store.isLone
    this.controller = member.controller
    this.serveChannel = member.serveChannel
    this.producerIds = new ProducerIdPool({
      allocateProducerIds: () => this.controller.allocateProducerIds(minProducerId),
    })
  }

  /** Verifies and replays all of the metadata, so that damage ends the start before any log opens. */
  static async open(options: ControlPlaneOptions): Promise<ControlPlane> {
    const { config, clock, logger, dialler } = options
    const application = { ...options.application, initialUsers: await initialUsersIn(config) }
    const opened = await openStore(options)
    const store = opened.session
    const onFailure = (error: unknown) => options.onFailure(opened.describe(error))
    const services: Services = { config, clock, logger, store, dialler, randomUuid, onFailure }
    try {
      const loaded = await catchUp(store, nothingLoaded(store.clusterId))
      const loader = new MetadataLoader({ store, loaded, clock, logger, onFailure })
      const member = await (opened.isLone ? loneNode : clusterMember)(services, loader, application)
      return new ControlPlane(opened, loader, member, options)
    } catch (error) {
      await opened.close()
      throw opened.describe(error)
    }
  }

  get metadata(): MetadataCache {
    return this.#loader
  }

  get isController(): boolean {
    return this.#member.isController
  }

  get isFenced(): boolean {
    return this.#member.isFenced
  }

  /** Registers this broker and publishes the first image. */
  async join(publishers: readonly MetadataPublisher[]): Promise<void> {
    try {
      await this.#member.join([...publishers, this.#store.publisher])
    } catch (error) {
      throw this.#store.describe(error)
    }
  }

  /** Call it once the network serves. Resolves when the broker is unfenced. */
  async beginServing(): Promise<void> {
    await this.#member.beginServing()
    if (!this.isLone) await this.producerIds.keepSpareBlock()
  }

  /** The controlled part of a shutdown, for which the network has to serve still. */
  leave(): Promise<void> {
    return this.#member.leave()
  }

  /** No publisher runs after this resolves. `abandon` leaves the store as a killed process would. */
  async close(how: 'close' | 'abandon' = 'close'): Promise<void> {
    const stopped = Promise.all([this.#member.close(), this.#loader.close()])
    const closed = stopped.then(() => this.#store[how]()).then(() => true)
    // Abandoning the store ends the calls that wait for it.
    if (!this.isLone && !(await within(this.#clock, CLOSE_TIMEOUT_MS, closed))) {
      await this.#store.abandon()
    }
    await closed
  }
}

async function initialUsersIn(config: BrokerConfig): Promise<Application['initialUsers']> {
  const setting = config.get('klamm.initial.users')
  if (setting === null) return undefined
  const { initialUsersOf }: typeof InitialUsers = require('../controller/initial-users.js')
  return initialUsersOf(setting.reveal())
}

/** Loaded only when needed, so that a lone node starts sooner. */
async function clusterMember(
  services: Services,
  loader: MetadataLoader,
  application: Application,
): Promise<Member> {
  const { ClusterMember }: typeof Cluster = require('../controller/runtime/cluster-member.js')
  return new ClusterMember(services, loader, application)
}
