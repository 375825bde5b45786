// The data folder of a cluster in one process: its store's folder, and one for each broker.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { StartError } from '../config/start-error.js'
import { quoted } from '../logging/printable.js'

/** Without a number at its end, so no partition's folder can have this name. */
const STORE_FOLDER = 'cluster-metadata'
/** Every broker's folder has one. */
const IDENTITY_FILE = 'klamm.json'
const KAFKA_IDENTITY_FILE = 'meta.properties'

export function storeFileIn(dataDir: string): string {
  return join(dataDir, STORE_FOLDER, 'metadata.redb')
}

export function brokerFolderIn(dataDir: string, brokerId: number): string {
  return join(dataDir, `broker-${brokerId}`)
}

export function isBrokerFolder(folder: string): boolean {
  return existsSync(join(folder, IDENTITY_FILE))
}

/** A single broker would start empty beside the cluster's data. */
export function refuseClusterFolder(dataDir: string): void {
  if (!existsSync(storeFileIn(dataDir))) return
  throw new StartError(
    `The data folder ${quoted(dataDir)} holds a whole cluster. ` +
      'Open it with --brokers or startCluster(), or name another folder.',
  )
}

/** The partitions of the brokers that are left out would stay offline. */
export function refuseTooFewBrokers(
  dataDir: string,
  brokers: number,
  knownIds: readonly number[],
): void {
  const needed = Math.max(0, ...knownIds)
  if (brokers >= needed) return
  throw new StartError(
    `The data folder ${quoted(dataDir)} holds a cluster of ${needed} brokers, not ${brokers}. ` +
      `Start at least ${needed}, or name another folder.`,
  )
}

export function refuseSingleBrokerFolder(dataDir: string): void {
  if (isBrokerFolder(dataDir)) {
    throw new StartError(
      `The data folder ${quoted(dataDir)} holds a single broker, not a cluster. ` +
        'Open it without --brokers or with startBroker(), or name another folder.',
    )
  }
  if (existsSync(join(dataDir, KAFKA_IDENTITY_FILE))) {
    throw new StartError(
      `The data folder ${quoted(dataDir)} holds Kafka's own data. Name another folder.`,
    )
  }
}
