import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { BrokerConfig } from '../config/broker-config.js'
import { StartError } from '../config/start-error.js'
import type { MetadataStore } from '../native/metadata-store.js'
import { openLoneStore, openSharedStore } from './store-embedded.js'
import { IMPORTING_FILE, SNAPSHOT_FILE, STORE_FILE } from './store-files.js'
import type { OpenedStore, StoreOptions } from './store-options.js'
import type * as ZooKeeper from './store-zookeeper.js'

export type { OpenedStore }

export interface OpenStoreOptions extends StoreOptions {
  /** A session with the store of a cluster in this process. The broker owns it from now on. */
  readonly shared?: MetadataStore | undefined
}

/**
 * Opens the store that the settings name. Throws a StartError if it does not fit the data folder.
 * Only `session.registerBroker` finds out whether another broker has the same id.
 */
export async function openStore({ shared, ...options }: OpenStoreOptions): Promise<OpenedStore> {
  if (shared) return openSharedStore(options, shared)
  const connect = options.config.get('zookeeper.connect')
  if (!connect) {
    refuseMembersFolder(options.config)
    return openLoneStore(options)
  }
  // A lone node starts sooner without it.
  const { openZooKeeperStore }: typeof ZooKeeper = require('./store-zookeeper.js')
  return openZooKeeperStore(options, connect)
}

/** Alone, a member would lead partitions that have gone on without it. */
function refuseMembersFolder({ dataDir }: BrokerConfig): void {
  const has = (name: string) => existsSync(join(dataDir, name))
  if (has(STORE_FILE) || ![SNAPSHOT_FILE, IMPORTING_FILE].some(has)) return
  throw new StartError(
    `The data folder ${JSON.stringify(dataDir)} belongs to a cluster whose metadata is in ZooKeeper: set zookeeper.connect, or start with an empty folder`,
  )
}
