import { join } from 'node:path'
import type { BrokerConfig } from '../config/broker-config.js'
import type { Endpoint } from '../config/listeners.js'
import { StartError } from '../config/start-error.js'
import { staticSettingsOf } from '../controller/brokers/register-broker.js'
import { ControllerClient } from '../controller/controller-client.js'
import { Controller } from '../controller/controller.js'
import { localChannel } from '../controller/local-channel.js'
import { ProducerIdPool } from '../controller/producer-id-pool.js'
import { toError } from '../logging/error-message.js'
import type { Logger } from '../logging/logger.js'
import { catchUp, type LoadedImage, nothingLoaded } from '../metadata/catch-up.js'
import { MetadataLoader } from '../metadata/loader.js'
import type { MetadataCache } from '../metadata/metadata-cache.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import { RECORD_VERSION } from '../metadata/records.js'
import { EmbeddedStore } from '../native/embedded-store.js'
import { type MetadataStore, StoreError } from '../native/metadata-store.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { randomUuid } from '../protocol/uuid.js'
import type { Clock } from '../time/clock.js'

const STORE_FILE = 'metadata.redb'

const RESTORE = 'restore the whole data folder from a backup, or start with an empty one'
const FREE_SPACE = 'check that the folder is writable and its disk has free space'

export interface ControlPlaneOptions {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly logger: Logger
  /** The cluster that the data folder is bound to. Only a folder bound to none gets a new store. */
  readonly folderClusterId: string | undefined
  /** Called when the metadata can no longer be trusted or followed. The broker must stop. */
  readonly onFailure: (error: Error) => void
}

export interface JoinOptions {
  readonly endpoints: readonly Endpoint[]
  readonly cleanShutdown: boolean
  readonly publishers: readonly MetadataPublisher[]
}

interface OpenedStore {
  readonly store: EmbeddedStore
  readonly session: MetadataStore
  readonly controllerEpoch: number
  readonly loaded: LoadedImage
}

/** Wires one node's store, controller and metadata loader. */
export class ControlPlane {
  readonly clusterId: string
  readonly controller: ControllerClient
  readonly producerIds: ProducerIdPool
  readonly #config: BrokerConfig
  readonly #store: EmbeddedStore
  readonly #activeController: Controller
  readonly #loader: MetadataLoader
  readonly #previousEpoch: number | null

  private constructor(options: ControlPlaneOptions, opened: OpenedStore) {
    const { config, clock, logger } = options
    const { session: store, controllerEpoch, loaded } = opened
    const onFailure = (error: unknown) => options.onFailure(describeFailure(error, config))
    this.clusterId = store.clusterId
    this.#config = config
    this.#previousEpoch = loaded.image.brokers.get(config.nodeId)?.epoch ?? null
    this.#store = opened.store
    this.#loader = new MetadataLoader({ store, loaded, clock, logger, onFailure })
    this.#activeController = new Controller({
      store,
      brokerId: config.nodeId,
      controllerEpoch,
      loaded,
      context: {
        defaultPartitions: config.get('num.partitions'),
        defaultReplicationFactor: config.get('default.replication.factor'),
        randomUuid,
      },
      logger,
      onFailure,
    })
    this.controller = new ControllerClient(localChannel(this.#activeController), this.#loader)
    this.producerIds = new ProducerIdPool(this.controller)
  }

  /** Verifies and replays all of the metadata, so that damage ends the start before any log opens. */
  static async open(options: ControlPlaneOptions): Promise<ControlPlane> {
    const { config, folderClusterId } = options
    let store: EmbeddedStore | undefined
    try {
      const newClusterId = folderClusterId === undefined ? randomUuid() : undefined
      store = await EmbeddedStore.open(storePath(config), newClusterId)
      const session = store.connect()
      if (folderClusterId !== undefined && session.clusterId !== folderClusterId) {
        throw new StartError(
          `${storeName(config)} belongs to cluster ${session.clusterId}, but its folder to cluster ${folderClusterId}: ${RESTORE}`,
        )
      }
      const loaded = await catchUp(session, nothingLoaded(session.clusterId))
      await session.registerBroker(config.nodeId)
      const controllerEpoch = await session.elect(config.nodeId)
      if (controllerEpoch === undefined) throw new Error('a lone node lost the election')
      return new ControlPlane(options, { store, session, controllerEpoch, loaded })
    } catch (error) {
      await store?.close()
      throw describeFailure(error, config)
    }
  }

  get metadata(): MetadataCache {
    return this.#loader
  }

  /**
   * Registers this broker and publishes the first image. Publishers never see an image from before
   * the registration, whose leader epochs belong to the broker's last life.
   */
  async join({ endpoints, cleanShutdown, publishers }: JoinOptions): Promise<void> {
    try {
      await this.controller.registerBroker({
        brokerId: this.#config.nodeId,
        clusterId: this.clusterId,
        endpoints,
        rack: this.#config.get('broker.rack') || null,
        incarnationId: randomUuid(),
        previousBrokerEpoch: cleanShutdown ? this.#previousEpoch : null,
        ...staticSettingsOf(this.#config),
        isLone: true,
        maxRecordVersion: RECORD_VERSION,
      })
      await this.#loader.start(publishers)
    } catch (error) {
      throw describeFailure(error, this.#config)
    }
  }

  /** No publisher runs after this resolves. */
  async close(): Promise<void> {
    await this.#activeController.close()
    await this.#loader.close()
    await this.#store.close()
  }
}

function storePath(config: BrokerConfig): string {
  return join(config.dataDir, STORE_FILE)
}

function storeName(config: BrokerConfig): string {
  return `The metadata store ${JSON.stringify(storePath(config))}`
}

/** Gives cause and cure for what an operator can cure, and leaves any other error as it is. */
function describeFailure(error: unknown, config: BrokerConfig): Error {
  const failed = (problem: string) => new StartError(`${storeName(config)} ${problem}`)
  if (error instanceof ApiError && error.code === ErrorCode.KAFKA_STORAGE_ERROR) {
    return failed(`cannot be written: ${FREE_SPACE}`)
  }
  if (!(error instanceof StoreError)) return toError(error)
  switch (error.code) {
    case 'missing':
      return failed(`is missing from a folder that has been in use: ${RESTORE}`)
    case 'damaged':
      return failed(`is damaged (${error.message}): ${RESTORE}`)
    case 'newer-format':
      return failed(`is from a newer Klamm (${error.message}): upgrade Klamm`)
    case 'locked':
      return failed('is in use: stop the other broker, or give this one its own data folder')
    case 'unavailable':
      return failed(`cannot be used (${error.message}): ${FREE_SPACE}`)
    default:
      return error
  }
}
