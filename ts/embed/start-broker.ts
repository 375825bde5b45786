/// <reference lib="esnext.disposable" preserve="true" />
import { join } from 'node:path'
import { logFormatFor } from '../logging/stream-logger.js'
import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import { BrokerThread } from './broker-thread.js'
import { checkOptions, type BrokerOptions, type CheckedOptions } from './options.js'
import { makeTemporaryFolder, removeTemporaryFolder } from './temporary-folder.js'

/** A stop syncs what is still in the page cache, which on a slow disk can be gigabytes. */
const STOP_DEADLINE_MS = 60_000

export interface Broker {
  /** `host:port` of each advertised listener, in the order of `listeners`. */
  readonly bootstrapServers: string[]
  /** Rejects once the broker has stopped or failed. */
  metrics(): Promise<BrokerMetrics>
  /** Closes sockets and files, and removes a temporary folder. It may be called again. */
  stop(): Promise<void>
  [Symbol.asyncDispose](): Promise<void>
}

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

export function brokerOf(
  thread: BrokerThread,
  bootstrapServers: string[],
  cleanUp: () => Promise<void>,
): Broker {
  let stopping: Promise<void> | undefined

  // A failure is told once: by stop() if it is under way, else as a warning, which harms no host.
  const untoldFailure = thread.ended.then((failure) => {
    if (failure === undefined || stopping !== undefined) return failure
    process.emitWarning(`The embedded broker has failed: ${failure.message}`, 'KlammWarning')
    return undefined
  })
  const stopOnce = async (): Promise<void> => {
    thread.stop()
    const failure = await untoldFailure
    await cleanUp()
    if (failure !== undefined) throw failure
  }
  const stop = (): Promise<void> => (stopping ??= stopOnce())
  return { bootstrapServers, metrics: () => thread.metrics(), stop, [Symbol.asyncDispose]: stop }
}
