import { stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { BrokerValues } from '../config/broker-values.js'
import { StartError } from '../config/start-error.js'
import { restoredImage } from '../controller/restore.js'
import { messageOf } from '../logging/error-message.js'
import { MetadataDelta } from '../metadata/delta.js'
import { MetadataImage } from '../metadata/image.js'
import { decodeBatch } from '../metadata/records.js'
import { snapshotOf } from '../metadata/snapshot.js'
import { isStoreError } from '../native/metadata-store.js'
import { parseConnectString } from '../native/zookeeper/address.js'
import { SystemClock } from '../time/system-clock.js'
import { SNAPSHOT_FILE } from './store-files.js'
import { ClusterPath } from './store-path.js'
import { readSnapshot } from './store-snapshot.js'
import { zooKeeperAccessOf } from './zookeeper-access.js'

const DEFAULT_TIMEOUT_MS = 18_000

export interface RestoreOptions {
  readonly zookeeperConnect: string
  /** Brokers' data folders, or copies of their snapshot files. The newest is restored. */
  readonly sources: readonly string[]
  /** Says how to log in to ZooKeeper, and whether the nodes get ACLs. */
  readonly config?: BrokerValues | undefined
  /** How long to wait for ZooKeeper. */
  readonly timeoutMs?: number | undefined
}

export interface RestoreSummary {
  readonly clusterId: string
  /** The snapshot file that was restored. */
  readonly source: string
  /** The last offset of the metadata log that it stands for. */
  readonly offset: number
  readonly brokerIds: readonly number[]
  readonly topics: number
  readonly partitions: number
}

interface Source {
  readonly file: string
  readonly image: MetadataImage
}

/**
 * Puts a cluster's metadata back into an empty ZooKeeper path, all at once or not at all. It only
 * reads the sources, so their brokers may be running. Throws a StartError for what can be cured.
 */
export async function restoreStore(options: RestoreOptions): Promise<RestoreSummary> {
  const { zookeeperConnect, sources, config, timeoutMs = DEFAULT_TIMEOUT_MS } = options
  const address = parseConnectString(zookeeperConnect)
  const access = config && zooKeeperAccessOf(config, address)
  const { file, image } = newestOf(await Promise.all(sources.map(readSource)))
  if (image.scramCredentials.size > 0) requireWordOnAcls(config)
  const clock = new SystemClock((error) => {
    throw error
  })
  const path = new ClusterPath({ address, access, clock, timeoutMs, sessionTimeoutMs: timeoutMs })
  try {
    const head = await path.create(image.clusterId, snapshotOf(restoredImage(image)))
    if (!head.isOurs) {
      throw new StartError(
        `${path.name} holds cluster ${head.clusterId} already, and was left as it is: name an empty path, or delete this one with ZooKeeper's client`,
      )
    }
    await path.protect()
  } catch (error) {
    throw path.describe(error)
  } finally {
    await path.close()
  }
  return {
    clusterId: image.clusterId,
    source: file,
    offset: image.offset,
    brokerIds: [...image.brokers.keys()].toSorted((a, b) => a - b),
    topics: image.topics().length,
    partitions: image.partitionCount,
  }
}

/** A broker's own settings are its word. Without them, silence could publish the credentials. */
function requireWordOnAcls(config: BrokerValues | undefined): void {
  if (config?.given('zookeeper.connect') ?? config?.given('zookeeper.set.acl')) return
  throw new StartError(
    'The snapshot holds SCRAM credentials: set KAFKA_ZOOKEEPER_SET_ACL=true and the login in KLAMM_ZOOKEEPER_JAAS_CONFIG, or set the first to false to let any client of ZooKeeper read them',
  )
}

/** One that cannot be read might be the newest, so only the operator may leave it out. */
async function readSource(source: string): Promise<Source> {
  try {
    const file = (await stat(source)).isDirectory() ? join(source, SNAPSHOT_FILE) : source
    const { clusterId, endOffset, data } = await readSnapshot(file)
    const delta = new MetadataDelta(MetadataImage.empty(clusterId))
    delta.replay(decodeBatch(data))
    return { file, image: delta.apply(endOffset - 1) }
  } catch (error) {
    const cure = isStoreError(error, 'newer-format')
      ? 'upgrade Klamm'
      : `name the data folder of a cluster's broker, or a copy of its ${SNAPSHOT_FILE}`
    throw new StartError(
      `${JSON.stringify(source)} gives no snapshot (${messageOf(error)}): ${cure}`,
    )
  }
}

function newestOf(sources: readonly Source[]): Source {
  const [newest] = sources.toSorted((a, b) => b.image.offset - a.image.offset)
  if (!newest)
    throw new StartError("There is nothing to restore from: name the brokers' data folders")
  const other = sources.find(({ image }) => image.clusterId !== newest.image.clusterId)
  if (!other) return newest
  const [a, b] = [newest, other].map(
    ({ file, image }) => `${JSON.stringify(file)} is of cluster ${image.clusterId}`,
  )
  throw new StartError(`${a}, but ${b}: name the folders of one cluster`)
}
