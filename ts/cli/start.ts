import { BrokerConfig } from '../config/broker-config.js'
import type { Settings } from '../config/broker-values.js'
import { bootstrapServersOf } from '../config/listener-address.js'
import { readPropertiesFile } from '../config/properties-file.js'
import { refuseClusterFolder } from '../embed/cluster-folder.js'
import type * as Local from '../embed/local-cluster.js'
import type { CheckedClusterOptions } from '../embed/options.js'
import type { Logger } from '../logging/logger.js'
import { createLogger, logFormatFor } from '../logging/stream-logger.js'
import type * as Server from '../server/broker-server.js'

export interface StartFlags {
  readonly override?: Settings
  readonly port?: number
  readonly dataDir?: string
  readonly brokers?: number
}

interface Running {
  readonly bootstrapServers: readonly string[]
  /** Resolves when all of it has stopped over a failure. */
  readonly failure: Promise<Error>
  stop(): Promise<void>
}

/** Runs a broker or a cluster until the signal comes. Rejects if it cannot start, or fails. */
export async function start(
  file: string | undefined,
  { override, port, dataDir, brokers }: StartFlags,
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  const inFile = file === undefined ? {} : readPropertiesFile(file)
  const settings = { ...inFile, ...override }
  const config = BrokerConfig.from(settings, { port, dataDir })
  const level = config.get('klamm.log.level')
  const logger = createLogger(level, process.stdout, logFormatFor(process.stdout))
  if (file !== undefined && Object.keys(inFile).length === 0) {
    logger.warn({ file }, 'The file holds no settings')
  }

  const starting = new AbortController()
  let running: Running | undefined
  const stopAsked = stopSignal.then((signal) => {
    logger.info({ signal }, 'Klamm is stopping')
    if (running === undefined) starting.abort()
    return undefined
  })
  try {
    running = await (brokers === undefined
      ? runBroker(config, logger, starting.signal)
      : runCluster({ settings, port, dataDir, brokers, topics: {} }, starting.signal))
  } catch (error) {
    if (!starting.signal.aborted) throw error
  }
  if (running !== undefined) {
    const { bootstrapServers } = running
    logger.info({ bootstrapServers, dataDir: config.dataDir }, 'Klamm is ready')
    const failure = await Promise.race([stopAsked, running.failure])
    if (failure !== undefined) throw failure
    await running.stop()
  }
  logger.info({}, 'Klamm has stopped')
}

/** On this thread. */
async function runBroker(
  config: BrokerConfig,
  logger: Logger,
  signal: AbortSignal,
): Promise<Running> {
  refuseClusterFolder(config.dataDir)
  for (const warning of config.warnings) logger.warn({}, warning)
  // Loaded here, so that --help needs no addon and one that cannot load is a failed start.
  const { BrokerServer }: typeof Server = require('../server/broker-server.js')
  const server = await BrokerServer.start({ config, logger, signal })
  return {
    bootstrapServers: bootstrapServersOf(server.endpoints),
    failure: server.failure.then((cause) => {
      return new Error(`The broker stopped itself: ${cause.message}`, { cause })
    }),
    stop: () => server.stop(),
  }
}

/** Nobody could restart a broker that fails, so the whole cluster ends with it. */
async function runCluster(options: CheckedClusterOptions, signal: AbortSignal): Promise<Running> {
  const { LocalCluster }: typeof Local = require('../embed/local-cluster.js')
  let onFailure!: (error: Error) => void
  const firstFailure = new Promise<Error>((resolve) => (onFailure = resolve))
  const cluster = new LocalCluster(options, { logOutput: process.stdout, onFailure })
  const stopQuietly = () => cluster.stop().catch(() => undefined)
  signal.addEventListener('abort', () => void stopQuietly())
  await cluster.start()
  return {
    bootstrapServers: cluster.bootstrapServers,
    failure: firstFailure.then((error) => stopQuietly().then(() => error)),
    stop: () => cluster.stop(),
  }
}
