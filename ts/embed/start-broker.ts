import { join } from 'node:path'
import { logFormatFor } from '../logging/stream-logger.js'
import { brokerOf } from './broker-handle.js'
import type { Broker } from './broker.js'
import type { BrokerThread } from './member.js'
import type { BrokerPlan } from './messages.js'
import { checkOptions, type BrokerOptions } from './options.js'
import { ServiceThread } from './service-thread.js'
import { withDataFolder } from './temporary-folder.js'

/** Starts a broker in a worker thread, and resolves when it is ready for clients. */
export async function startBroker(options?: BrokerOptions): Promise<Broker> {
  const [checked, cleanUp] = withDataFolder(checkOptions(options))
  try {
    const thread: BrokerThread = new ServiceThread({
      title: 'The broker',
      entryFile: join(__dirname, 'broker-worker.js'),
      plan: { ...checked, logFormat: logFormatFor(process.stderr) } satisfies BrokerPlan,
      logOutput: process.stderr,
    })
    return brokerOf(thread, await thread.ready, cleanUp)
  } catch (error) {
    await cleanUp()
    throw error
  }
}
