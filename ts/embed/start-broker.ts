import { join } from 'node:path'
import { logFormatFor } from '../logging/stream-logger.js'
import { brokerOf } from './broker-handle.js'
import { BrokerThread } from './broker-thread.js'
import type { Broker } from './broker.js'
import { checkOptions, type BrokerOptions, type CheckedOptions } from './options.js'
import { makeTemporaryFolder, removeTemporaryFolder } from './temporary-folder.js'

/** A stop syncs what is still in the page cache, which on a slow disk can be gigabytes. */
const STOP_DEADLINE_MS = 60_000

/** Starts a broker in a worker thread, and resolves when it is ready for clients. */
export async function startBroker(options?: BrokerOptions): Promise<Broker> {
  const checked = checkOptions(options)
  const temporaryFolder = namesDataFolder(checked) ? undefined : makeTemporaryFolder()
  const cleanUp = async (): Promise<void> => {
    if (temporaryFolder !== undefined) await removeTemporaryFolder(temporaryFolder)
  }
  try {
    const plan = {
      ...checked,
      dataDir: temporaryFolder ?? checked.dataDir,
      logFormat: logFormatFor(process.stderr),
    }
    const thread = new BrokerThread(join(__dirname, 'worker.js'), plan, STOP_DEADLINE_MS)
    return brokerOf(thread, await thread.ready, cleanUp)
  } catch (error) {
    await cleanUp()
    throw error
  }
}

function namesDataFolder({ dataDir, settings }: CheckedOptions): boolean {
  return (dataDir ?? settings['log.dirs'] ?? settings['log.dir']) !== undefined
}
