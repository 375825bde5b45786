import { join } from 'node:path'
import type { BrokerConfig } from '../config/broker-config.js'
import { StartError } from '../config/start-error.js'
import { toError } from '../logging/error-message.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import { EmbeddedStore } from '../native/embedded-store.js'
import { type MetadataStore, StoreError } from '../native/metadata-store.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { randomUuid } from '../protocol/uuid.js'
import { STORE_FILE } from './store-files.js'
import type { OpenedStore, StoreOptions } from './store-options.js'

const RESTORE = 'restore the whole data folder from a backup, or start with an empty one'
const FREE_SPACE = 'check that the folder is writable and its disk has free space'

/** The store is on this machine's disk already. */
const NO_SNAPSHOTS: MetadataPublisher = { publish: () => Promise.resolve() }

/** Opens the store in the broker's own data folder. */
export async function openLoneStore(
  options: StoreOptions,
  file = STORE_FILE,
): Promise<OpenedStore> {
  const { config, folderClusterId } = options
  const path = join(config.dataDir, file)
  const name = `The metadata store ${JSON.stringify(path)}`
  const describe = (error: unknown) => describeFailure(error, name, config)
  const newClusterId =
    folderClusterId === undefined ? (config.clusterId ?? randomUuid()) : undefined
  const store = await EmbeddedStore.open(path, newClusterId, config.isFolderTemporary).catch(
    (error: unknown) => Promise.reject(describe(error)),
  )
  const session = store.connect()
  const close = () => store.close()
  if (folderClusterId !== undefined && session.clusterId !== folderClusterId) {
    await close()
    throw new StartError(
      `${name} belongs to cluster ${session.clusterId}, but its folder to cluster ${folderClusterId}: ${RESTORE}`,
    )
  }
  if (config.clusterId !== undefined && session.clusterId !== config.clusterId) {
    await close()
    throw new StartError(
      `The data folder ${JSON.stringify(config.dataDir)} belongs to cluster ${session.clusterId}, but CLUSTER_ID is ${config.clusterId}: correct or unset that variable, or choose another folder`,
    )
  }
  return { session, isLone: true, publisher: NO_SNAPSHOTS, describe, close, abandon: close }
}

export async function openSharedStore(
  { config, folderClusterId }: StoreOptions,
  session: MetadataStore,
): Promise<OpenedStore> {
  const describe = (error: unknown) =>
    describeFailure(error, "The cluster's metadata store", config)
  const close = () => session.close()
  if (folderClusterId !== undefined && session.clusterId !== folderClusterId) {
    await close()
    throw new StartError(
      `The data folder ${JSON.stringify(config.dataDir)} belongs to cluster ${folderClusterId}, but the cluster's metadata store to cluster ${session.clusterId}: ${RESTORE}`,
    )
  }
  return { session, isLone: false, publisher: NO_SNAPSHOTS, describe, close, abandon: close }
}

function describeFailure(error: unknown, storeName: string, config: BrokerConfig): Error {
  const failed = (problem: string) => new StartError(`${storeName} ${problem}`)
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
    case 'duplicate-broker':
      return failed(`has a live broker with the id ${config.nodeId}: give each its own node.id`)
    case 'unavailable':
      return failed(`cannot be used (${error.message}): ${FREE_SPACE}`)
    default:
      return error
  }
}
