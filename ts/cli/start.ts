import type { BrokerConfig } from '../config/broker-config.js'
import { bootstrapServersOf, formatAddress } from '../config/listener-address.js'
import { openConsole } from '../console/site.js'
import { refuseClusterFolder } from '../embed/cluster-folder.js'
import type * as Local from '../embed/local-cluster.js'
import type { CheckedClusterOptions } from '../embed/options.js'
import type { Logger } from '../logging/logger.js'
import { createLogger, logFormatFor } from '../logging/stream-logger.js'
import { requireCertificates } from '../security/tls/broker-tls.js'
import type * as Server from '../server/broker-server.js'
import { type Addresses, httpUrlsOf, type ListenerSummary, showBanner } from './start-banner.js'
import type * as Http from './start-http.js'
import { type StartFlags, StartSettings } from './start-settings.js'

export type { StartFlags }

interface Running {
  readonly addresses: Addresses
  /** Resolves when all of it has stopped over a failure. */
  readonly failure: Promise<Error>
  stop(): Promise<void>
}

/** Runs a broker or a cluster until the signal comes. Rejects if it cannot start, or fails. */
export async function start(
  file: string | undefined,
  flags: StartFlags,
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  const { port, dataDir, brokers } = flags
  const given = new StartSettings(file, flags, process.env)
  const settings = given.isBare
    ? { ...(await defaultHttpListener(brokers)), 'klamm.profile': 'development' }
    : given.settings
  const config = given.config(settings)
  const level = config.get('klamm.log.level')
  const logger = createLogger(level, process.stdout, logFormatFor(process.stdout))
  if (given.isFileEmpty) logger.warn({ file }, 'The file holds no settings')
  for (const warning of given.warnings) logger.warn({}, warning)
  // In a cluster, the first broker logs them.
  if (brokers === undefined)
    for (const text of config.warnings) logger.warn({}, given.explain(text))

  const starting = new AbortController()
  let running: Running | undefined
  const stopAsked = stopSignal.then((signal) => {
    logger.info({ signal }, 'Klamm is stopping')
    if (running === undefined) starting.abort()
    return undefined
  })
  try {
    requireCertificates(config)
    running = await (brokers === undefined
      ? runBroker(config, logger, starting.signal)
      : runCluster({ settings, port, dataDir, brokers, topics: {} }, starting.signal))
  } catch (error) {
    if (!starting.signal.aborted) throw given.explainError(error)
  }
  if (running !== undefined) {
    const { environment } = given
    const urls = httpUrlsOf(config, running.addresses.httpAddress)
    const profile = config.get('klamm.profile')
    showBanner(
      { ...running.addresses, ...urls, profile, dataDir: config.dataDir, environment },
      logger,
      level,
    )
    const failure = await Promise.race([stopAsked, running.failure])
    if (failure !== undefined) throw failure
    await running.stop()
  }
  logger.info({}, 'Klamm has stopped')
}

function defaultHttpListener(brokers = 1): ReturnType<typeof Http.loopbackHttpListener> {
  const { loopbackHttpListener }: typeof Http = require('./start-http.js')
  return loopbackHttpListener(brokers)
}

/** On this thread. */
async function runBroker(
  config: BrokerConfig,
  logger: Logger,
  signal: AbortSignal,
): Promise<Running> {
  refuseClusterFolder(config.dataDir)
  // Loaded here, so that --help needs no addon and one that cannot load is a failed start.
  const { BrokerServer }: typeof Server = require('../server/broker-server.js')
  const server = await BrokerServer.start({ config, logger, signal, openConsole })
  return {
    addresses: {
      bootstrapServers: bootstrapServersOf(server.endpoints),
      httpAddress: server.httpAddress,
      nodeId: config.nodeId,
      clusterId: server.metadata.image.clusterId,
      listeners: summariseListeners(server),
    },
    failure: server.failure.then((cause) => {
      return new Error(`The broker stopped itself: ${cause.message}`, { cause })
    }),
    stop: () => server.stop(),
  }
}

function summariseListeners({ listeners, endpoints }: Server.BrokerServer): ListenerSummary[] {
  return listeners.map(({ name, host, port }) => {
    const endpoint = endpoints.find(({ listenerName }) => listenerName === name)
    const advertised = endpoint === undefined ? null : formatAddress(endpoint)
    return { name, address: formatAddress({ host: host || '*', port }), advertised }
  })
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
    addresses: {
      bootstrapServers: cluster.bootstrapServers,
      httpAddress: cluster.members[0]?.handle.httpAddress ?? null,
    },
    failure: firstFailure.then((error) => stopQuietly().then(() => error)),
    stop: () => cluster.stop(),
  }
}
