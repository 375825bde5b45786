import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { StartError } from '../config/start-error.js'
import { messageOf } from '../logging/error-message.js'
import { isStoreError } from '../native/metadata-store.js'
import { parseConnectString } from '../native/zookeeper/address.js'
import { History } from '../native/zookeeper/history.js'
import { ZooKeeperStore } from '../native/zookeeper/store.js'
import { randomUuid } from '../protocol/uuid.js'
import { SNAPSHOT_FILE } from './store-files.js'
import { importLoneStore } from './store-import.js'
import type { OpenedStore, StoreOptions } from './store-options.js'
import { ClusterPath, RESTORE } from './store-path.js'
import { type DiskSnapshot, readSnapshot, SnapshotKeeper } from './store-snapshot.js'
import { zooKeeperAccessOf } from './zookeeper-access.js'

/** Joins the cluster that `zookeeper.connect` names, and makes it if this is its first broker. */
export async function openZooKeeperStore(
  options: StoreOptions,
  connect: string,
): Promise<OpenedStore> {
  const { config, clock, logger, signal } = options
  signal?.throwIfAborted()
  const address = parseConnectString(connect)
  const link = {
    address,
    access: zooKeeperAccessOf(config, address),
    sessionTimeoutMs: config.get('zookeeper.session.timeout.ms'),
    clock,
  }
  const timeoutMs = config.get('zookeeper.connection.timeout.ms')
  const path = new ClusterPath({ ...link, timeoutMs })
  let opening: ZooKeeperStore | undefined
  const giveUp = () => void Promise.all([path.close(), opening?.abandon()])
  signal?.addEventListener('abort', giveUp)
  try {
    await importLoneStore(options, path)
    const history = await findHistory(options, path)
    await path.protect()
    signal?.throwIfAborted()
    const session = (opening = new ZooKeeperStore({ ...link, logger, history }))
    await session.connected(timeoutMs)
    const publisher = new SnapshotKeeper(options, history)
    return {
      session,
      isLone: false,
      publisher,
      describe: (error) => path.describe(error),
      async close() {
        await Promise.all([session.close(), publisher.stop({ save: true })])
      },
      async abandon() {
        await Promise.all([session.abandon(), publisher.stop({ save: false })])
      },
    }
  } catch (error) {
    await opening?.abandon()
    signal?.throwIfAborted()
    throw describeFileError(error) ?? path.describe(error)
  } finally {
    signal?.removeEventListener('abort', giveUp)
    await path.close()
  }
}

/** Checks that the path holds all that the folder has seen. A new folder takes what it finds. */
async function findHistory(options: StoreOptions, path: ClusterPath): Promise<History> {
  const snapshot = await readOwnSnapshot(options)
  const clusterId = options.folderClusterId ?? snapshot?.clusterId
  if (clusterId === undefined) return new History((await path.create(randomUuid())).clusterId)

  const head = await path.head()
  const history = new History(clusterId, snapshot?.clusterId === clusterId ? snapshot : undefined)
  const problem = await path.problemFor(history)
  if (problem === undefined) return history
  let cure = `correct zookeeper.connect or, if ZooKeeper has lost its data, ${RESTORE}`
  if (head?.clusterId === clusterId) cure = `empty the path, and ${RESTORE}`
  else if (head) cure = 'correct zookeeper.connect or log.dirs, or start with an empty data folder'
  throw new StartError(`${path.name} ${problem}: ${cure}`)
}

async function readOwnSnapshot({
  config,
  logger,
}: StoreOptions): Promise<DiskSnapshot | undefined> {
  const path = join(config.dataDir, SNAPSHOT_FILE)
  if (!existsSync(path)) return undefined
  try {
    return await readSnapshot(path)
  } catch (error) {
    if (isStoreError(error, 'newer-format')) {
      throw new StartError(
        `The data folder ${JSON.stringify(config.dataDir)} is from a newer Klamm (${error.message}): upgrade Klamm`,
      )
    }
    // It is only a copy.
    logger.warn(
      { path, cause: messageOf(error) },
      'The metadata snapshot is unreadable, and will be replaced',
    )
    return undefined
  }
}

function describeFileError(error: unknown): StartError | undefined {
  if (!(error instanceof Error && 'syscall' in error)) return undefined
  return new StartError(
    `The node's metadata cannot be moved to ZooKeeper (${error.message}): check that the data folder is writable and its disk has free space, then start again`,
  )
}
