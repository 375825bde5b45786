import type { MetadataStore } from '../native/metadata-store.js'
import { openLoneStore, openSharedStore } from './store-embedded.js'
import type { OpenedStore, StoreOptions } from './store-options.js'

export type { OpenedStore }

export interface OpenStoreOptions extends StoreOptions {
  /** A session with the store of a cluster in this process. The broker owns it from now on. */
  readonly shared?: MetadataStore | undefined
}

/**
 * Opens the store that the settings name. Throws a StartError if it does not fit the data folder.
 * Only `session.registerBroker` finds out whether another broker has the same id.
 */
export function openStore({ shared, ...options }: OpenStoreOptions): Promise<OpenedStore> {
  return shared ? openSharedStore(options, shared) : openLoneStore(options)
}
