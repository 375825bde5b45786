import type { BrokerConfig } from '../config/broker-config.js'
import type { Logger } from '../logging/logger.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import type { MetadataStore } from '../native/metadata-store.js'
import type { Clock } from '../time/clock.js'

export interface StoreOptions {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly logger: Logger
  /** The cluster that the data folder is bound to. Only a folder bound to none gets a new store. */
  readonly folderClusterId: string | undefined
  /** Ends a wait for ZooKeeper. */
  readonly signal?: AbortSignal | undefined
}

export interface OpenedStore {
  readonly session: MetadataStore
  /** Whether no other broker can share the store. */
  readonly isLone: boolean
  /** Keeps a member's snapshot on its disk. */
  readonly publisher: MetadataPublisher
  /** Gives cause and cure for what an operator can cure, and leaves any other error as it is. */
  describe(error: unknown): Error
  /** Ends the session, so that the other brokers see this one go at once. */
  close(): Promise<void>
  /** Frees threads and files as a killed process would: it writes nothing, and says no goodbye. */
  abandon(): Promise<void>
}
