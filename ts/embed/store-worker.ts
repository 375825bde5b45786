// The entry point of the thread that holds the metadata store of a cluster in one process.
import { mkdir } from 'node:fs/promises'
import { dirname } from 'node:path'
import { StartError } from '../config/start-error.js'
import { messageOf } from '../logging/error-message.js'
import { quoted } from '../logging/printable.js'
import { catchUp, nothingLoaded } from '../metadata/catch-up.js'
import { EmbeddedStore } from '../native/embedded-store.js'
import { StoreError, type StoreErrorCode } from '../native/metadata-store.js'
import { randomUuid } from '../protocol/uuid.js'
import { brokerFolderIn, isBrokerFolder, storeFileIn } from './cluster-folder.js'
import { LeasedSession } from './leased-session.js'
import type { StoreCalls, StorePlan } from './messages.js'
import { runService, type Service } from './run-service.js'

const RESTORE = 'Restore the whole data folder from a backup, or name an empty one.'
const CURES: Partial<Record<StoreErrorCode, string>> = {
  missing: RESTORE,
  damaged: RESTORE,
  locked: 'It is in use: stop the other cluster, or give this one its own data folder.',
  'newer-format': 'Upgrade Klamm.',
}

async function start({
  dataDir,
  isFolderTemporary,
  brokers,
  formerClusterId,
}: StorePlan): Promise<Service<string, StoreCalls>> {
  const file = storeFileIn(dataDir)
  const refuse = (cause: unknown): never => {
    const cure =
      (cause instanceof StoreError ? CURES[cause.code] : undefined) ??
      'Check that the data folder is writable and its disk has free space.'
    throw new StartError(`Cannot open ${quoted(file)} (${messageOf(cause)}). ${cure}`)
  }
  const folders = Array.from({ length: brokers }, (_, at) => brokerFolderIn(dataDir, at + 1))
  const newClusterId = folders.some(isBrokerFolder) ? undefined : (formerClusterId ?? randomUuid())
  await mkdir(dirname(file), { recursive: true }).catch(refuse)
  const store = await EmbeddedStore.open(file, newClusterId, isFolderTemporary).catch(refuse)
  const session = store.connect()
  const leases = new Map<number, LeasedSession>()
  return {
    ready: session.clusterId,
    calls: {
      async brokerIds() {
        const { image } = await catchUp(session, nothingLoaded(session.clusterId)).catch(refuse)
        return [...image.brokers.keys()]
      },
      async grant(brokerId, port, timeoutMs) {
        await leases.get(brokerId)?.end()
        leases.set(brokerId, new LeasedSession(store, port, timeoutMs))
      },
    },
    async stop() {
      await Promise.all([...leases.values()].map((lease) => lease.end()))
      await store.close()
    },
  }
}

void runService(start)
