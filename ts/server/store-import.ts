import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { StartError } from '../config/start-error.js'
import { catchUp, nothingLoaded } from '../metadata/catch-up.js'
import { snapshotOf } from '../metadata/snapshot.js'
import { openLoneStore } from './store-embedded.js'
import { IMPORTING_FILE, renameDurably, RETIRED_FILE, STORE_FILE } from './store-files.js'
import type { StoreOptions } from './store-options.js'
import type { ClusterPath } from './store-path.js'
import { type DiskSnapshot, writeSnapshot } from './store-snapshot.js'

const GROW =
  'to grow this node into a cluster, start it first, against an empty path; to join that cluster, start with an empty data folder'

/**
 * Moves a lone node's metadata to ZooKeeper, or finishes doing so. The store's file is renamed
 * before the copy, so that whatever step a crash follows, at most one of the two is ever written.
 */
export async function importLoneStore(options: StoreOptions, path: ClusterPath): Promise<void> {
  const { config, logger } = options
  const inFolder = (name: string) => join(config.dataDir, name)
  const file = [STORE_FILE, IMPORTING_FILE].find((name) => existsSync(inFolder(name)))
  if (file === undefined) return
  const taken = (clusterId: string) =>
    new StartError(
      `${path.name} holds cluster ${clusterId}, but the data folder ${JSON.stringify(config.dataDir)} is that of a node that ran alone: ${GROW}`,
    )

  const found = await path.head()
  // Even with the same cluster id, the two may have gone different ways.
  if (found && file === STORE_FILE) throw taken(found.clusterId)
  const snapshot = await readLoneStore(options, file)
  if (file === STORE_FILE) await renameDurably(inFolder(file), inFolder(IMPORTING_FILE))
  const { clusterId } = await path.create(snapshot.clusterId, snapshot)
  if (clusterId !== snapshot.clusterId) {
    // An earlier start may have left a copy at another path, but this one has left none.
    if (file === STORE_FILE) await renameDurably(inFolder(IMPORTING_FILE), inFolder(file))
    throw taken(clusterId)
  }
  await writeSnapshot(config.dataDir, snapshot)
  await renameDurably(inFolder(IMPORTING_FILE), inFolder(RETIRED_FILE))
  logger.info({ clusterId }, "Moved this node's metadata to ZooKeeper")
}

async function readLoneStore(options: StoreOptions, file: string): Promise<DiskSnapshot> {
  const store = await openLoneStore(options, file)
  const { clusterId } = store.session
  try {
    const { image } = await catchUp(store.session, nothingLoaded(clusterId))
    return { ...snapshotOf(image), clusterId }
  } catch (error) {
    throw store.describe(error)
  } finally {
    await store.close()
  }
}
